# Runs salso with its default settings on one core, and writes raw doubles to a folder.
# Usage: Rscript salso.R FOLDER DRAWS LOSS
suppressMessages(library(salso))
arguments <- commandArgs(trailingOnly = TRUE)
path <- function(name) file.path(arguments[1], name)
labels <- readBin(path("labels"), "integer", file.size(path("labels")) / 4)
draws <- matrix(labels, nrow = as.integer(arguments[2]), byrow = TRUE)
loss <- list(vi = VI, binder = binder)[[arguments[3]]]

set.seed(1)
time <- system.time(estimate <- salso(draws, loss = loss(), nCores = 1))
writeBin(time[["user.self"]] + time[["sys.self"]], path("seconds"))
writeBin(as.double(estimate), path("estimate"))
writeBin(mean(loss(draws, estimate)), path("loss"))
