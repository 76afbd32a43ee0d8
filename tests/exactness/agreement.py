"""The statistical check that a Markov chain's averages match their exact values."""

import numpy as np
from scipy.special import stdtrit

FALSE_ALARM_RATE = 1e-4
N_BATCHES = 50
ROUNDING = 1e-9


def assert_agrees(traces, expected, *, max_relative_error=0.03):
    """Fail unless the mean of each trace is within Monte Carlo error of its expected value.

    `traces[name]` has shape (draw, ...) and comes from one long chain, after warm-up;
    `expected[name]` has shape (...). Standard errors come from batch means. The limit is a Student
    t quantile with Bonferroni's correction over all entries, so a correct chain that mixes well
    within a batch fails at most about once in 10,000 calls. Constants, and events of probability
    zero or one, must match up to rounding.

    A chain too short to reveal a bias fails too. No standard error may exceed `max_relative_error`
    times the trace's standard deviation, taken as at least 1/2 for counts and indicators. The
    default asks for about 1,100 effective draws, or probabilities known to 0.015. The errors are
    themselves estimates, so give the chain at least 3,000 effective draws.
    """
    __tracebackhide__ = True
    names, draws, exact = _flatten(traces, expected)
    entries = _Entries(draws)
    errors = entries.standard_errors(exact)
    rounding = ROUNDING * np.maximum(np.abs(exact), entries.is_count) + np.finfo(float).tiny
    limit = -stdtrit(N_BATCHES - 1, FALSE_ALARM_RATE / (2 * len(names)))

    allowed = limit * errors + rounding
    differences = np.abs(entries.mean - exact)
    if (differences > allowed).any():
        worst = np.argmax(differences / np.maximum(allowed, ROUNDING * differences))
        raise AssertionError(
            f"{names[worst]} disagrees: the chain gives {entries.mean[worst]:.6g} and the exact "
            f"value is {exact[worst]:.6g}, more than {limit:.1f} standard errors of "
            f"{errors[worst]:.2g} apart"
        )

    spread = np.maximum(np.sqrt(entries.variance), entries.is_count / 2)
    relative_errors = errors / (spread + rounding)
    worst = np.argmax(relative_errors)
    if relative_errors[worst] > max_relative_error:
        raise AssertionError(
            f"the check has no power: the standard error of {names[worst]} is {errors[worst]:.2g}, "
            f"over {max_relative_error} of its spread of {spread[worst]:.2g}; run the chain longer"
        )


def partition_traces(labels, groups):
    """Traces of the partition summaries, from a (draw, n) array of arbitrary cluster ids."""
    labels, groups = np.asarray(labels), np.asarray(groups)
    together = labels[:, :, None] == labels[:, None, :]
    # Each cluster is counted at its first member.
    is_first = together.argmax(axis=2) == np.arange(len(groups))
    holds_group = np.stack(
        [is_first & together[:, :, groups == group].any(axis=2) for group in np.unique(groups)]
    )
    return {
        "p_n_clusters_total": is_first.sum(axis=1)[:, None] == np.arange(1, len(groups) + 1),
        "mean_n_clusters": holds_group.sum(axis=2).T,
        "mean_n_shared": (holds_group.sum(axis=0) > 1).sum(axis=1),
        "coclustering": together,
    }


def _flatten(traces, expected):
    """Entry names, a (draw, entry) array per trace, and the exact value of each entry."""
    if traces.keys() != expected.keys():
        raise ValueError(f"traces has {sorted(traces)} but expected has {sorted(expected)}")
    names, draws, exact = [], [], []
    for name in traces:
        trace, value = np.asarray(traces[name]), np.asarray(expected[name], dtype=float)
        if trace.shape[1:] != value.shape or len(trace) < 2 * N_BATCHES:
            raise ValueError(
                f"{name} has shape {trace.shape}; "
                f"it needs at least {2 * N_BATCHES} draws of shape {value.shape}"
            )
        if not (np.isfinite(trace).all() and np.isfinite(value).all()):
            raise AssertionError(f"{name} is not finite")
        names += [f"{name}{list(index) or ''}" for index in np.ndindex(value.shape)]
        draws.append(trace.reshape(len(trace), value.size))
        exact.append(value.ravel())
    return names, draws, np.concatenate(exact)


class _Entries:
    """Statistics of each scalar trace, gathered by batch so that indicators stay small."""

    def __init__(self, draws):
        self.n_draws = len(draws[0])
        pieces = zip(*(np.array_split(trace, N_BATCHES) for trace in draws), strict=True)
        summaries = [_summarise_batch(np.hstack(piece).astype(float)) for piece in pieces]
        means, variances, lows, highs, is_count = map(np.array, zip(*summaries, strict=True))
        self.mean = means.mean(axis=0)
        self.variance = variances.mean(axis=0) + means.var(axis=0)
        self.variance_of_mean = means.var(axis=0, ddof=1) / N_BATCHES
        self.is_count = is_count.all(axis=0)
        self.is_indicator = self.is_count & (lows.min(axis=0) >= 0) & (highs.max(axis=0) <= 1)
        self.varies_in_every_batch = (lows < highs).all(axis=0)

    def standard_errors(self, exact):
        """Batch-means errors, with a floor for counts and indicators.

        A chain that happens to see too little of a rare event also underestimates its variance,
        down to zero. But whole numbers whose mean has fractional part f have a variance of at
        least f (1 - f), whatever the chain saw.
        """
        fraction = exact % 1
        floor = self.is_count * fraction * (1 - fraction) / self._effective_draws()
        is_certain = self.is_indicator & ((exact == 0) | (np.abs(exact - 1) < 1e-12))
        return np.where(is_certain, 0.0, np.sqrt(np.maximum(self.variance_of_mean, floor)))

    def _effective_draws(self):
        """Entries too rare to show their autocorrelation get at least the worst of the others."""
        with np.errstate(divide="ignore", invalid="ignore"):
            own = np.fmin(self.variance / self.variance_of_mean, self.n_draws)
        worst = own[self.varies_in_every_batch].min(initial=self.n_draws)
        return np.where(self.varies_in_every_batch, own, np.minimum(own, worst))


def _summarise_batch(batch):
    is_count = (batch == np.round(batch)).all(axis=0)
    return batch.mean(axis=0), batch.var(axis=0), batch.min(axis=0), batch.max(axis=0), is_count
