# Arguments: folder, lines, markers, iterations. Prints the seconds that BayesC takes, and writes its effects.
suppressMessages(library(BGLR))
given <- commandArgs(trailingOnly = TRUE)
sizes <- as.integer(given[2:4])
X <- matrix(readBin(file.path(given[1], "markers"), "double", sizes[1] * sizes[2]), sizes[1])
y <- readBin(file.path(given[1], "values"), "double", sizes[1])
set.seed(1)
time <- system.time(fit <- BGLR(y, ETA = list(list(X = X, model = "BayesC")), nIter = sizes[3], burnIn = sizes[3] / 4,
                                verbose = FALSE, saveAt = file.path(given[1], "chain")))
writeBin(as.numeric(fit$ETA[[1]]$b), file.path(given[1], "effects"))
cat(time[["elapsed"]])
