/* The leapfrog steps and the Metropolis test that every way of sharing's trajectory ends in. */
#pragma once

#include "mixture/chain.h"

/* The settings of such a move. */
enum {
    BNP_TRAJECTORY_LENGTH, /* its mean, in standard deviations */
    BNP_TRAJECTORY_STEP,   /* the longest, in one dimension */
};

typedef struct {
    double (*energy)(const void *path);
    void (*kick)(const void *path, double step);
    bool (*drift)(void *path, double step); /* false if there is no use in going on */
} bnp_dynamics;

/* Moves a path whose momenta have been drawn, and says whether to adopt its end. */
bool bnp_trajectory_follow(bnp_chain *chain, const bnp_dynamics *dynamics, void *path,
                           double dimension, const double *settings);

bool bnp_trajectory_can_afford(const double *settings);
