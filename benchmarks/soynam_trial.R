# The SoyNAM trial model in lme4, with its default settings, timed from a loaded table. Argument: the CSV file.
suppressMessages(library(lme4))
plots <- read.csv(commandArgs(trailingOnly = TRUE)[1], stringsAsFactors = TRUE)
plots <- droplevels(subset(plots, entry_type == "RIL" & !is.na(yield)))
plots$family <- factor(plots$family)
model <- yield ~ environment + (1 | line) + (1 | family) + (1 | family:environment) + (1 | set:environment)
cat(median(replicate(3, system.time(lmer(model, plots))[["elapsed"]])))
