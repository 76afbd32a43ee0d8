# Runs BNPmix's mixture of lines with its exact marginal sampler, and writes raw doubles to a folder.
# Usage: Rscript bnpmix_regression.R FOLDER CHAINS WARMUP DRAWS X...
# The file of groups holds the covariate, and the densities are at each X.
suppressMessages(library(BNPmix))
arguments <- commandArgs(trailingOnly = TRUE)
path <- function(name) file.path(arguments[1], name)
read_doubles <- function(name) readBin(path(name), "double", file.size(path(name)) / 8)
counts <- as.integer(arguments[2:4])
mcmc <- list(
  niter = counts[2] + counts[3], nburn = counts[2], method = "MAR", nupd = 1, print_message = FALSE
)
output <- list(grid_x = as.numeric(arguments[-(1:4)]), grid_y = read_doubles("grid"))

set.seed(1)
found <- list(seconds = 0)
for (chain in seq_len(counts[1])) {
  time <- system.time(
    fit <- PYregression(read_doubles("y"), read_doubles("groups"), mcmc = mcmc, output = output)
  )
  found$seconds <- found$seconds + time[["user.self"]] + time[["sys.self"]]
  found$clusters <- c(found$clusters, apply(fit$clust, 1, function(row) length(unique(row))))
  found$density <- c(found$density, fit$density)
}
for (name in names(found)) writeBin(as.double(found[[name]]), path(name))
