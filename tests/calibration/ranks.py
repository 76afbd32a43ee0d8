"""Simulation-based calibration (Talts et al., 2018; Modrak et al., 2023).

Draw a truth from the prior and data from the truth, and fit them. If the posterior is right, the
truth is one more draw from it, so its rank among independent draws is uniform. That holds for any
function of the parameters and the data, with ties broken at random.

A design's `trial(rng)` does this once. It returns the true quantities and their draws, by name.
"""

from functools import cache

import numpy as np
from numpy.polynomial.polynomial import polypow

FALSE_ALARM_RATE = 1e-3  # of a whole run, over all of its cases

# Many trials with few draws each have the most power for their cost. The chains are independent
# and take in every kind of start, and thinning parts the draws within each.
N_CHAINS, DRAWS_PER_CHAIN = 4, 3
N_DRAWS = N_CHAINS * DRAWS_PER_CHAIN

# A bias moves the mean of the first, and a posterior that is too wide or narrow that of the second.
_RANKS = np.arange(N_DRAWS + 1)
_SCORES = {"location": _RANKS, "spread": np.abs(_RANKS - N_DRAWS // 2)}


def run_options(thin, rng):
    """A start lies further from the posterior than one draw does from the next."""
    sweeps = {"warmup": 2 * thin, "thin": thin, "draws": DRAWS_PER_CHAIN}
    return {"chains": N_CHAINS, "rng": rng, "threads": 1, "progress": False, **sweeps}


def draw_ranks(design, n_trials, seed: str):
    """For each scalar quantity, the ranks of the truth and then of its draws, trial by trial."""
    ranks = {}
    for rng in np.random.default_rng(list(seed.encode())).spawn(n_trials):
        truth, draws = design.trial(rng)
        for name, value in truth.items():
            shape = np.shape(value)
            values = np.concatenate([[value], np.reshape(draws[name], (N_DRAWS, *shape))])
            assert np.isfinite(values).all(), f"{name} is not finite"
            found = np.lexsort([rng.random(values.shape), values], axis=0).argsort(axis=0)
            for index in np.ndindex(shape):
                ranks.setdefault(f"{name}{list(index) or ''}", []).append(found[:, *index])
    return {name: np.array(found) for name, found in ranks.items()}


def p_values(ranks):
    """Exact and two-sided, for the location and the spread of each quantity's ranks."""
    return {
        f"{kind} of {name}": _p_value(kind, found[:, 0])
        for name, found in ranks.items()
        for kind in _SCORES
    }


def _p_value(kind, true_ranks):
    law, total = _law_of_total(kind, len(true_ranks)), _SCORES[kind][true_ranks].sum()
    return min(1.0, 2 * law[: total + 1].sum(), 2 * law[total:].sum())


@cache
def _law_of_total(kind, n_trials):
    return polypow(np.bincount(_SCORES[kind]) / len(_RANKS), n_trials, maxpower=None)


def alarms(found, n_cases):
    """The p-values that are too small for one of so many cases, by Bonferroni's bound."""
    return {name: p for name, p in found.items() if p < FALSE_ALARM_RATE / (n_cases * len(found))}


def memory(ranks):
    """The most that a quantity's rank correlates with the next in its chain, beyond other chains'.

    It tells a wrong posterior from draws that were thinned too little.
    """

    def excess(found):
        draws = found[:, 1:].reshape(-1, N_CHAINS, DRAWS_PER_CHAIN)
        within = np.diff(draws, axis=2) ** 2
        between = (draws - np.roll(draws, 1, axis=1)) ** 2
        return 1 - within.mean() / between.mean()

    return max(map(excess, ranks.values()))
