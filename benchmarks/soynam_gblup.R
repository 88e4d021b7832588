# Five-fold GBLUP in rrBLUP, timed from loaded matrices. Arguments: folder, lines, markers.
suppressMessages(library(rrBLUP))
arguments <- commandArgs(trailingOnly = TRUE)
n <- as.integer(arguments[2])
m <- as.integer(arguments[3])
Z <- matrix(readBin(file.path(arguments[1], "centred.bin"), "double", n * m), n, m, byrow = TRUE)
lines <- read.csv(file.path(arguments[1], "lines.csv"))

started <- proc.time()[["elapsed"]]
K <- tcrossprod(Z) / m
for (fold in unique(lines$fold)) {
  held <- lines$fold == fold
  fit <- mixed.solve(lines$observed[!held], K = K[!held, !held])
  H <- K[!held, !held] + diag(fit$Ve / fit$Vu, sum(!held))
  lines$peer[held] <- c(fit$beta) + K[held, !held] %*% solve(H, lines$observed[!held] - c(fit$beta))
  lines$ratio[held] <- fit$Ve / fit$Vu * m
}
cat(proc.time()[["elapsed"]] - started)
write.csv(lines, file.path(arguments[1], "lines.csv"), row.names = FALSE)
