# Runs BNPmix's dependent Dirichlet process sampler, and writes raw doubles to a folder.
# Usage: Rscript bnpmix.R FOLDER CHAINS WARMUP DRAWS
suppressMessages(library(BNPmix))
arguments <- commandArgs(trailingOnly = TRUE)
path <- function(name) file.path(arguments[1], name)
read_doubles <- function(name) readBin(path(name), "double", file.size(path(name)) / 8)
chains <- as.integer(arguments[2])
warmup <- as.integer(arguments[3])
draws <- as.integer(arguments[4])
y <- read_doubles("y")
group <- read_doubles("groups")
grid <- read_doubles("grid")

set.seed(1)
seconds <- 0
clusters <- NULL
density <- NULL
for (chain in seq_len(chains)) {
  time <- system.time(fit <- DDPdensity(
    y, group,
    mcmc = list(niter = warmup + draws, nburn = warmup, nupd = 1, print_message = FALSE),
    prior = list(strength = 1, wei = 0.5, m0 = 0, k0 = 0.01, a0 = 1, b0 = 1),
    output = list(grid = grid)
  ))
  seconds <- seconds + time[["user.self"]] + time[["sys.self"]]
  # A cluster is a pair of an urn and a number within it.
  pairs <- fit$group_log * length(y) + fit$clust
  clusters <- c(clusters, apply(pairs, 1, function(row) length(unique(row))))
  density <- c(density, fit$density)
}
writeBin(as.double(seconds), path("seconds"))
writeBin(as.double(clusters), path("clusters"))
writeBin(as.double(density), path("density"))
