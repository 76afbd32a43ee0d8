# Runs one of sanba's MCMC samplers, and writes raw doubles to a folder.
# Usage: Rscript sanba.R FOLDER CHAINS WARMUP DRAWS FUNCTION
suppressMessages(library(sanba))
arguments <- commandArgs(trailingOnly = TRUE)
path <- function(name) file.path(arguments[1], name)
read_doubles <- function(name) readBin(path(name), "double", file.size(path(name)) / 8)
chains <- as.integer(arguments[2])
warmup <- as.integer(arguments[3])
draws <- as.integer(arguments[4])
sampler <- match.fun(arguments[5])
y <- read_doubles("y")
group <- read_doubles("groups")
grid <- read_doubles("grid")

# Has shape (point, group). A group's weights are those of its cluster of groups.
densities <- function(draw, sim) {
  atoms <- mapply(dnorm, list(grid), sim$mu[draw, ], sqrt(sim$sigma2[draw, ]))
  atoms %*% sim$omega[, sim$distr_cluster[draw, ], draw]
}

seconds <- 0
clusters <- NULL
density <- NULL
for (chain in seq_len(chains)) {
  # By default the groups start in one cluster, which they may never leave, so half start apart.
  start <- if (chain %% 2 == 0) seq_along(unique(group)) - 1
  time <- system.time(fit <- sampler(
    y, group,
    est_method = "MCMC",
    prior_param = list(m0 = mean(y)),
    mcmc_param = list(
      nrep = warmup + draws, burn = warmup, S_start = start, verbose = FALSE, seed = chain
    )
  ))
  seconds <- seconds + time[["user.self"]] + time[["sys.self"]]
  clusters <- c(clusters, apply(fit$sim$obs_cluster, 1, function(row) length(unique(row))))
  density <- c(density, sapply(seq_len(draws), densities, fit$sim))
}
writeBin(as.double(seconds), path("seconds"))
writeBin(as.double(clusters), path("clusters"))
writeBin(as.double(density), path("density"))
