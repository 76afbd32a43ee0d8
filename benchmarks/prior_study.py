"""Compares the default process and kernel with their neighbours, under the paper's sharing.

Run it as ``python -m benchmarks.prior_study``.
"""

from dataclasses import replace

import numpy as np

import bnpfast as bnp
from benchmarks.measuring import timed
from benchmarks.scoring import related_cases, score, unrelated_cases
from bnpfast.data.reading import read_data
from examples.paper_design import simulate

SEED = 1
RUN = {"chains": 2, "draws": 500, "thin": 4, "threads": 1}
DEFAULT = bnp.Mixture(z=bnp.Beta(1, 1))


def with_kernel(**parameters):
    return replace(DEFAULT, kernel=bnp.Gaussian(**parameters))


# Each takes the square of the data's robust spread.
CANDIDATES = {
    "the defaults": lambda _: DEFAULT,
    "shape 2": lambda variance: with_kernel(shape=2, scale=bnp.Gamma(shape=1, rate=2 / variance)),
    "shape 0.5": lambda variance: with_kernel(
        shape=0.5, scale=bnp.Gamma(shape=1, rate=8 / variance)
    ),
    "kappa fixed at 0.01": lambda _: with_kernel(kappa=0.01),
    "scale fixed at 0.25": lambda variance: with_kernel(scale=0.25 * variance),
    "sigma uniform": lambda _: replace(DEFAULT, process=bnp.Stable(sigma=bnp.Beta(1, 1))),
    "Dirichlet process": lambda _: replace(DEFAULT, process=bnp.Dirichlet()),
    "z = 1": lambda _: replace(DEFAULT, z=1),
}


def table_row(candidate, related, unrelated):
    def fit(y, groups, rng):
        model = candidate(read_data(y, groups).scales[0].scaling.spread ** 2)
        return model.fit(y, groups, rng=rng, **RUN)

    (first, seconds), second = timed(score, fit, related), score(fit, unrelated)
    clusters = [fit(*simulate(rng=seed), rng=0).draws["n_clusters"][..., 0] for seed in range(10)]
    return (
        f"{first['error_ratio']:.2f} | {second['error_ratio']:.2f} | "
        f"{first['coverage']:.1%} | {second['coverage']:.1%} | {np.mean(clusters):.1f} | "
        f"{seconds / len(related):.2f}"
    )


def main():
    related, unrelated = related_cases(SEED), unrelated_cases(SEED)
    for case in related + unrelated:
        case.best_peer_error  # noqa: B018 (caches it, so that no candidate is timed with it)
    for name, candidate in CANDIDATES.items():
        print(f"| {name} | {table_row(candidate, related, unrelated)} |", flush=True)


if __name__ == "__main__":
    main()
