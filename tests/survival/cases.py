"""Tiny models and data, each as the oracle takes it and as the core does."""

from dataclasses import dataclass, field

import numpy as np
from scipy import stats

from bnpfast import Beta, Gamma, LogLogistic
from bnpfast._core import hazard
from bnpfast._core.columns import hazard_columns
from bnpfast.model.priors import core_parameter
from bnpfast.model.sharing import core_scale
from bnpfast.results.records import Records
from tests.survival import oracle

TIME = np.array([0.12, 0.35, 0.55, 0.9, 0.2, 0.35, 0.7, 1.0])
POINTS = np.array([0.15, 0.5, 0.95])
ONE, TWO = [0] * 8, [0, 0, 0, 0, 1, 1, 1, 1]
THREE, FOUR = [0, 0, 2, 0, 2, 1, 1, 1], [0, 0, 2, 3, 2, 1, 1, 3]
LATE = [0, 0.1, 0.3, 0.6, 0.05, 0.25, 0, 0.5]
COVARIATES = [[1, 0.5, -1, 0, -0.5, 0.5, -0.5, 0], [0.5, 0.5, -0.5, -0.5, 0, 0, 0.5, -0.5]]

CORNERS = (0, 0, 0), (0.25, 0.1, 0.4), (0.625, 0.4, 0.55), (1, 1, 1)
KERNELS = {
    "adaptive": {"narrowest": 0.125, "widest": 1.5, "bend": 0.4},
    "tabulated": {"narrowest": 0.1, "widest": 1.3, "corners": CORNERS},
    "box": {"low": -0.3, "high": 1.4, "width": 0.45},
    "increasing": {"low": -0.25, "high": 1.2},
    "decreasing": {"low": -0.1, "high": 1.6},
    "decaying": {"low": -0.5, "high": 1.1, "rate": 3.0},
}
URNS = {"sigma": 0, "tilt": 1.5, "mass": 3, "z": 0.4}
HIERARCHY = {"sigma": 0, "tilt": 1.5, "mass": 3, "concentration": 2, "shift": 0, "stretch": 0}
PIVOT = 0.3


@dataclass(frozen=True)
class Case:
    family: str
    parameters: dict
    group: list = field(default_factory=lambda: TWO)
    entry: list = (0,) * 8
    lower: list = tuple(TIME)
    cause: list = (1, 1, 0, 1, 0, 1, 1, 0)  # 0 if censored
    n_covariates: int = 0
    n_nodes: int = 12  # of the oracle, for each parameter

    def exact(self):
        """The oracle's means, cause by cause."""
        oracles = [self.oracle(cause) for cause in range(1, max(self.cause) + 1)]
        rivals = oracles[::-1] if len(oracles) == 2 else [None]
        return _stacked([it.moments(POINTS, r) for it, r in zip(oracles, rivals, strict=True)], 0)

    def oracle(self, cause, **options):
        kinks = np.concatenate([TIME, self.entry, self.lower, POINTS])
        if self.parameters.get("stretch"):
            kinks = np.append(kinks, oracle.trend_steps(PIVOT)[0])
        sites = getattr(oracle, self.family)(kinks, **KERNELS[self.family])
        options = {"is_competing": max(self.cause) > 1, "n_nodes": self.n_nodes} | options
        options |= {
            "pivot": PIVOT,
            "lower": self.lower,
            "covariates": COVARIATES[: self.n_covariates],
        }
        options |= {name: _as_scipy(value) for name, value in self.parameters.items()}
        event = np.equal(self.cause, cause)
        return oracle.Oracle(TIME, event, self.group, self.entry, sites, **options)

    def traces(self, sweeps, **options):
        """A chain's draws of the same quantities, and some more."""
        n_causes = max(self.cause)
        targets = tuple(self._target(cause + 1) for cause in range(n_causes))
        columns = hazard_columns(self._sharing, max(self.group) + 1, self.n_covariates)
        chain = hazard.Chain(targets, columns=columns, seed=1, start_shared=True, **options)
        chain.advance(500, np.inf, 0)
        records = Records(*chain.advance(500 + sweeps, np.inf, 3))
        return _stacked([self._traces(records[cause::n_causes]) for cause in range(n_causes)], 1)

    @property
    def _sharing(self):
        return "urns" if "z" in self.parameters else "hierarchy"

    def _target(self, cause):
        given = URNS | HIERARCHY | self.parameters
        model = {name: core_parameter(given[name]) for name in URNS}
        model |= {name: core_scale(given[name]) for name in ("concentration", "shift", "stretch")}
        model["pivot"] = PIVOT
        model |= {"kernel": _core_kernel(self.family), "sharing": hazard.SHARINGS[self._sharing]}
        event = np.equal(self.cause, cause)
        order = np.lexsort([TIME, np.where(self.lower < TIME, 2, ~event), self.group])
        entry, lower = np.array([self.entry, self.lower], float).take(order, axis=1)
        terms = np.take(COVARIATES[: self.n_covariates], order, 1) if self.n_covariates else None
        sizes = np.bincount(self.group).astype(np.uintp)
        return hazard.Target(model, sizes, TIME[order], event[order], entry, lower, terms)

    def _traces(self, records):
        cumulative = hazard.curves(
            records.tables,
            POINTS[None],
            curve=hazard.CURVES["cumulative"],
            rate=KERNELS[self.family].get("rate", 0),
            pivot=PIVOT if self.parameters.get("stretch") else 0,
            first_group=0,
            n_groups=records.groups.shape[1],
        )
        survival = np.exp(-np.moveaxis(cumulative, -1, 0))
        terms = {"coefficient": records.draws[:, records.draws.shape[1] - self.n_covariates :]}
        if self._sharing == "hierarchy":
            terms |= {name: records.group(name) for name in ("log_factor", "slope")}
        return {
            "survival": survival,
            "square": survival**2,
            "n_own_atoms": records.group("n_own_atoms").sum(axis=1),
            "n_shared_atoms": records.draw("n_shared_atoms"),
            **{name: np.log1p(records.draw(name)) for name in self.parameters},
            **{name: np.stack([term, term**2], axis=-1) for name, term in terms.items()},
        }


def _stacked(by_cause, axis):
    return {name: np.stack([found[name] for found in by_cause], axis) for name in by_cause[0]}


def _as_scipy(parameter):
    match parameter:
        case Beta(a=a, b=b):
            return stats.beta(a, b)
        case Gamma(shape=shape, rate=rate):
            return stats.gamma(shape, scale=1 / rate)
        case LogLogistic(median=median, shape=shape):
            return stats.fisk(shape, scale=median)
    return parameter


def _core_kernel(family):
    kernel = dict.fromkeys(["low", "high", "narrowest", "bend", "rate"], 0) | KERNELS[family]
    kernel.setdefault("widest", kernel.pop("width", 0))
    places, *tables = np.transpose(kernel.pop("corners", CORNERS))
    knots = np.linspace(0, 1, hazard.N_KNOTS)
    times, lengths = (np.interp(knots, places, table).tolist() for table in tables)
    return kernel | {
        "family": hazard.FAMILIES[family],
        "height": 1,
        "times": times,
        "lengths": lengths,
    }
