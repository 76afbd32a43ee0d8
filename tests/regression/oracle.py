"""The core's regression under stated priors: draws from them, and tiny samples' posteriors.

A posterior lists every partition, with atoms integrated in closed form. All else is averaged over
Sobol's points from the prior. It shares no code with the sampler.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, ndtr, ndtri, softmax
from scipy.stats import qmc

import bnpfast as bnp
from bnpfast._core import native
from bnpfast.data.layout import PADDING
from bnpfast.mixture.regression.regimes import Regimes
from bnpfast.model.kernels.gaussian import GaussianFamily
from bnpfast.model.priors import core_parameter
from bnpfast.model.processes import core_process
from bnpfast.model.sharing import core_scale
from bnpfast.results.records import Records
from tests.exactness.hierarchy.franchise import franchise_prior
from tests.exactness.partition_prior import Model, list_partitions, partition_prior

CENTRE, SPREAD, ODDS = range(3)
MASS, CONCENTRATION, STRETCH, Z = 1.5, 2.0, 0.2, 0.4
MEAN, KAPPA, SHAPE, SCALE = 0.3, 0.3, 3.0, 1.0
SHIFT_MEDIAN, SHIFT_SHAPE, SHIFT_UNIT = 0.3, 4, 2.0


def block(predictor, first, count, chance, median, log_sd=0.0, partner=0, by_group=False):
    return dict(locals())


@dataclass(frozen=True, eq=False)
class Case:
    groups: np.ndarray
    basis: np.ndarray  # (column, row)
    blocks: list
    n_regimes: int = 1
    is_hierarchy: bool = False
    has_shifts: bool = False

    @property
    def n_groups(self):
        return self.groups.max() + 1

    def draw_prior(self, normals):
        """`normals(*shape)` gives standard normal deviates, with a first axis for the draws."""
        n_draws, shape = len(normals(0)), (3 * self.n_regimes, len(self.basis))
        common, own = np.zeros((n_draws, *shape)), np.zeros((n_draws, self.n_groups, *shape))
        scales = np.zeros((n_draws, len(self.blocks)))
        for scale, it in zip(scales.T, self.blocks, strict=True):
            choice, size = normals(2).T
            scale[:] = (ndtr(choice) < it["chance"]) * it["median"] * np.exp(it["log_sd"] * size)
            place = np.s_[..., it["predictor"], it["first"] : it["first"] + it["count"]]
            target = (own if it["by_group"] else common)[place]
            target.T[:] += scale * normals(*target.shape[1:]).T
        shift = np.zeros(n_draws)
        if self.has_shifts:
            level, free = ndtr(normals(1)[:, 0]), normals(self.n_groups)
            shift = SHIFT_MEDIAN * (level / (1 - level)) ** (1 / SHIFT_SHAPE)
            shifts = SHIFT_UNIT * shift[:, None] * (free - free.mean(axis=1, keepdims=True))
            own[:, :, CENTRE::3, 0] = shifts[..., None]
        return common, scales, shift, own

    def laws(self, common, own):
        """Each row's centres, spreads and chances, with shape (draw, regime, row)."""
        values = common @ self.basis + np.einsum("dnpc,cn->dpn", own[:, self.groups], self.basis)
        return values[:, CENTRE::3], np.exp(values[:, SPREAD::3]), softmax(values[:, ODDS::3], 1)

    def statistics(self, common, scales, shift, own):
        centres, spreads, chances = self.laws(common, own)
        return {
            "centres": centres,
            "squares": centres**2,
            "log spreads": np.log(spreads),
            "chances": chances,
            "is on": scales > 0,
            "scales": np.log1p(scales),
            "shift": np.log1p(shift),
        }

    def run(self, lower, upper, n_draws, *, thin=1, warmup=200, index=0, seed=0, **schedule):
        """The `statistics` of one chain of the core, and its numbers of clusters."""
        n_columns, pad = len(self.basis), lambda x: np.pad(x, (0, PADDING))
        prior = bnp.LogLogistic(median=SHIFT_MEDIAN, shape=SHIFT_SHAPE)
        start = np.zeros(
            3 * self.n_regimes * n_columns * (1 + self.n_groups) + len(self.blocks) + 1
        )
        shift = core_scale(prior if self.has_shifts else 0)
        regimes = Regimes(
            self.n_regimes, n_columns, n_columns, self.blocks, shift, SHIFT_UNIT, start
        )
        scales = {"concentration": CONCENTRATION, "shift": 0, "stretch": STRETCH, "drift": 0}
        hierarchy = {name: core_scale(it) for name, it in scales.items()} | {"shift_units": [1]}
        columns = GaussianFamily(1).draw_columns("hierarchy" if self.is_hierarchy else "urns")
        chain = native.Chain(
            core_process(bnp.Dirichlet(mass=MASS), Z, len(lower)),
            list(map(core_parameter, (MEAN, KAPPA, SHAPE, SCALE))),
            np.bincount(self.groups).astype(np.uintp),
            pad(lower),
            None if upper is None else pad(upper),
            edges=np.linspace(-6, 6, 41),
            borrowed_stride=len(lower) + PADDING,
            seed=seed,
            start_shared=index % 2 == 0,
            start_fragmented=index % 4 in (1, 2),
            columns=regimes.extend(columns),
            hierarchy=hierarchy if self.is_hierarchy else None,
        )
        regimes.attach(chain, np.array(list(map(pad, self.basis))))
        chain.schedule = schedule if schedule else chain.schedule
        chain.advance(warmup, np.inf, 0)
        records = Records(*chain.advance(warmup + thin * n_draws, np.inf, thin))
        common, scales, shift, own = regimes.drawn(records)
        common, own = (it.reshape(*it.shape[:-3], -1, n_columns) for it in (common, own))
        found = self.statistics(common, scales.reshape(n_draws, -1), shift, own)
        return found | {"clusters": records.draw("n_clusters")}

    def exact(self, lower, upper, log2_nodes=17, seed=0):
        points = qmc.Sobol(64, seed=seed).random_base2(log2_nodes).clip(1e-12, 1 - 1e-12)
        deviates = iter(ndtri(points).T)

        def normals(*shape):
            taken = [next(deviates) for _ in range(np.prod(shape))]
            return np.reshape(np.transpose(taken), (len(points), *shape))

        drawn, n_rows = self.draw_prior(normals), len(lower)
        centres, spreads, chances = self.laws(drawn[0], drawn[3])
        y = lower if upper is None else lower + (upper - lower) * ndtr(normals(n_rows))
        regimes = (chances.cumsum(axis=1)[:, :-1] < ndtr(normals(1, n_rows))).sum(1, keepdims=True)
        centres, spreads = (np.take_along_axis(it, regimes, 1)[:, 0] for it in (centres, spreads))
        if self.is_hierarchy:
            spreads = spreads * np.exp(STRETCH * normals(self.n_groups))[:, self.groups]
            process = Model("dirichlet", 0.0, mass=MASS)
            prior = franchise_prior(process, CONCENTRATION, tuple(self.groups))[0]
        else:
            prior = partition_prior(Model("dirichlet", Z, mass=MASS), tuple(self.groups))[0]
        errors, partitions = (y - centres) / spreads, list_partitions(n_rows)
        sets = {tuple(labels == k) for labels in partitions for k in set(labels)}
        marginals = {members: _marginal(errors[:, list(members)]) for members in sets}
        joint = [np.prod([marginals[tuple(it == k)] for k in set(it)], 0) for it in partitions]
        joint = prior[:, None] * joint / spreads.prod(axis=1)
        joint /= joint.sum()
        means = {k: np.tensordot(joint.sum(0), it, 1) for k, it in self.statistics(*drawn).items()}
        return means | {"clusters": joint.sum(axis=1) @ (partitions.max(axis=1) + 1)}


def _marginal(errors):
    n, mean = errors.shape[1], errors.mean(axis=1)
    scale = SCALE + n * (errors.var(axis=1) + KAPPA / (KAPPA + n) * (mean - MEAN) ** 2) / 2
    logs = (
        gammaln(SHAPE + n / 2)
        - gammaln(SHAPE)
        + SHAPE * np.log(SCALE)
        - (SHAPE + n / 2) * np.log(scale)
    )
    return np.exp(logs) * (KAPPA / (KAPPA + n)) ** 0.5 / (2 * np.pi) ** (n / 2)


def basis_at(x):
    return np.array([np.ones(len(x)), x, x**2 - 1])


CURVED = [
    block(CENTRE, 1, 1, 1, 0.8),
    block(CENTRE, 2, 1, 0.4, 0.5, 0.5, partner=1),
    block(SPREAD, 1, 1, 0.6, 0.3, 0.4),
    block(SPREAD, 2, 1, 0.5, 0.2, 0.4, partner=1),
]
BY_GROUP = [
    block(CENTRE, 1, 2, 1, 0.5),
    block(CENTRE, 1, 1, 0.5, 0.5, 0.5, by_group=True),
    block(SPREAD, 1, 1, 0.7, 0.3),
    block(SPREAD, 1, 1, 0.5, 0.2, 0.5, by_group=True),
]
TWO_REGIMES = [
    block(CENTRE, 1, 1, 1, 0.7),
    block(SPREAD, 1, 1, 0.5, 0.3, 0.3),
    block(ODDS, 0, 1, 0, 1),
    block(3 + CENTRE, 0, 2, 1, 1.0),
    block(3 + SPREAD, 0, 1, 1, 0.4),
    block(3 + ODDS, 0, 1, 1, 1.0),
    block(3 + ODDS, 1, 1, 0.5, 1.5, 0.5),
    block(3 + ODDS, 0, 1, 0.5, 1.0, 0.5, by_group=True),
]
