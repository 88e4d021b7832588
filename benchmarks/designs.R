# A resolvable block design from blocksdesign with its default search: the processor time, then a line for each plot.
# Arguments: entries, replicates, blocks in a replicate, seed.
library(blocksdesign)
given <- as.integer(commandArgs(trailingOnly = TRUE))
make <- function(entries, replicates, n_blocks) {
  blocks(treatments = entries, replicates = replicates, blocks = list(replicates, n_blocks), seed = given[4])$Design
}
# R compiles a function when it is first used, which should not count.
invisible(make(8, 2, 2))
taken <- system.time(design <- make(given[1], given[2], given[3]))
cat(taken[["user.self"]] + taken[["sys.self"]], "\n")
cat(paste(design$treatments, design$Level_2), sep = "\n")
