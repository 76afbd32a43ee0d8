"""How often 95% intervals hold fixed truths: python -m benchmarks.coverage_study.

The first columns are for the difference of two groups' means, medians and CDFs (at the worst of
four points), and for the chance that one exceeds the other. With many groups, each replicate
compares a random two, and "own" is the coverage of each group's median and CDF, on average. "error"
is the squared error of the groups' CDFs over that of the empirical ones.

To keep thousands of fits cheap, each is a short fixed run that is not checked for convergence.
Intervals from so few draws cover a little less: 94.5% if the draws were independent.
"""

import zlib
from functools import partial

import numpy as np

from benchmarks.coverage_designs import COMPARED, designs
from benchmarks.designs import draw_groups
from benchmarks.studies import chosen, in_parallel, study_parser

RUN = {"chains": 2, "warmup": 200, "draws": 200, "thin": 3, "threads": 1}
REPLICATES = 200
DIFFERENCES = ("mean", "median", "cdf", "greater")
OWN = ("own median", "own cdf")
_MANY_GROUPS = 8


def _holds(estimate, truth):
    return (estimate.lower <= truth) & (truth <= estimate.upper)


def _replicate(model, design, rng):
    y, groups = draw_groups(design.laws, design.sizes, rng)
    a, b = design.pair or rng.choice(len(design.sizes), 2, replace=False)
    posterior = model.fit(y, groups, rng=rng, **RUN)
    comparison, cdfs = posterior.compare(a, b), posterior.cdf(design.points)
    empirical = [(y[groups == group, None] <= design.points).mean(0) for group in posterior.groups]
    found = {
        "mean": _holds(comparison.mean_difference, design.means[a] - design.means[b]),
        "median": _holds(comparison.quantile([0.5]), design.medians[a] - design.medians[b]),
        "cdf": _holds(
            comparison.cdf(design.points[COMPARED]), (design.cdfs[a] - design.cdfs[b])[COMPARED]
        ),
        "greater": _holds(comparison.probability_greater, design.probability_greater[a, b]),
        "error": np.mean((cdfs.mean - design.cdfs) ** 2),
        "empirical error": np.mean((empirical - design.cdfs) ** 2),
    }
    if len(design.sizes) >= _MANY_GROUPS:
        found["own median"] = _holds(posterior.quantile([0.5]), design.medians[:, None]).mean()
        found["own cdf"] = _holds(cdfs, design.cdfs).mean()
    return found


def coverage(name, model, replicates=REPLICATES, seed=0):
    """The figures of one design, as arrays: "cdf" has one for each point, and the others one."""
    generators = np.random.default_rng([seed, zlib.crc32(name.encode())]).spawn(replicates)
    found = [_replicate(model, designs()[name], rng) for rng in generators]
    figures = {key: np.atleast_1d(np.mean([it[key] for it in found], axis=0)) for key in found[0]}
    figures["error"] /= figures.pop("empirical error")
    return figures


def _print_row(name, figures):
    entries = (f"{figures[key]:.3f}" if key in figures else "" for key in (*DIFFERENCES, *OWN))
    error = f"{figures['error']:8.2f}" if "error" in figures else ""
    print(f"{name:37}", *(f"{entry:>10}" for entry in entries), error, flush=True)


def study(model, names, workers, **options):
    """Print the table, and return each design's worst figures and the averages over designs."""
    print(f"\n{'':37}", *(f"{key:>10}" for key in (*DIFFERENCES, *OWN)), f"{'error':>8}")
    worst, every = {}, []
    for name, figures in in_parallel(partial(coverage, model=model, **options), names, workers):
        every.append(figures)
        worst[name] = {key: values.min() for key, values in figures.items()}
        _print_row(name, worst[name])
    averages = {key: np.mean([figures[key] for figures in every]) for key in DIFFERENCES}
    _print_row("average, over all points", averages)
    return worst, averages


def main():
    parser = study_parser(__doc__)
    parser.add_argument("--replicates", type=int, default=REPLICATES)
    options = parser.parse_args()
    names = chosen(designs(), options.only)
    study(options.model, names, options.workers, replicates=options.replicates, seed=options.seed)


if __name__ == "__main__":
    main()
