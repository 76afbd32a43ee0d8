"""Trials of the core's regression, with errors from a hierarchy of Dirichlet processes."""

from dataclasses import dataclass

import numpy as np

from tests.calibration.ranks import DRAWS_PER_CHAIN, N_CHAINS
from tests.regression import oracle

_N_STICKS = 80  # which leave about 1e-18 of the weight
_KEPT = ("centres", "log spreads", "chances")


def _errors(groups, rng):
    fractions = rng.beta(1, oracle.MASS, _N_STICKS)
    common = fractions * np.append(1, np.cumprod(1 - fractions[:-1]))
    variances = oracle.SCALE / rng.gamma(oracle.SHAPE, size=_N_STICKS)
    means = rng.normal(oracle.MEAN, np.sqrt(variances / oracle.KAPPA))
    atoms = []
    for size in np.bincount(groups):
        shapes = oracle.CONCENTRATION * common
        for _ in range(size):
            atoms.append(rng.choice(_N_STICKS, p=shapes / shapes.sum()))
            shapes[atoms[-1]] += 1
    stretches = rng.lognormal(0, oracle.STRETCH, groups.max() + 1)[groups]
    return stretches * rng.normal(means[atoms], np.sqrt(variances[atoms])), len(set(atoms))


@dataclass(frozen=True)
class RegressionDesign:
    blocks: list
    sizes: tuple
    thin: int
    n_regimes: int = 1
    is_rounded: bool = False

    def trial(self, rng):
        groups = np.repeat(np.arange(len(self.sizes)), self.sizes)
        basis, rows = oracle.basis_at(rng.uniform(-1.7, 1.7, len(groups))), np.arange(len(groups))
        case = oracle.Case(groups, basis, self.blocks, self.n_regimes, True, True)
        drawn = case.draw_prior(lambda *shape: rng.normal(size=(1, *shape)))
        (centres,), (spreads,), (chances,) = case.laws(drawn[0], drawn[3])
        regimes = (chances.cumsum(axis=0)[:-1] < rng.random(len(rows))).sum(axis=0)
        errors, n_clusters = _errors(groups, rng)
        y = centres[regimes, rows] + spreads[regimes, rows] * errors
        ends = (np.floor(y), np.floor(y) + 1) if self.is_rounded else (y, None)
        run = {"thin": self.thin, "warmup": 2 * self.thin}
        chains = [
            case.run(*ends, DRAWS_PER_CHAIN, **run, index=index, seed=rng.integers(2**63))
            for index in range(N_CHAINS)
        ]
        truth = case.statistics(*drawn) | {"clusters": np.array([n_clusters])}

        def kept(found):
            at_two_rows = {name: found[name][..., [0, -1]] for name in _KEPT}
            return at_two_rows | {name: found[name] for name in ("scales", "shift", "clusters")}

        truth, chains = kept(truth), list(map(kept, chains))
        draws = {name: np.array([chain[name] for chain in chains]) for name in truth}
        return {name: value[0] for name, value in truth.items()}, draws
