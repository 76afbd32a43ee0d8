"""Runs one chain of the C core, and compares it with the oracle on a tiny sample."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

import bnpfast as bnp
from bnpfast._core import native, summaries
from bnpfast.model.kernels.gaussian import GaussianFamily
from bnpfast.model.priors import core_parameter
from bnpfast.model.processes import core_process
from bnpfast.results.records import Records
from tests.exactness.agreement import assert_agrees, partition_traces
from tests.exactness.enumeration import exact_posterior

BASE_PARAMETERS = ("mean", "kappa", "shape", "scale")
KERNEL = {"mean": 0.3, "kappa": 0.25, "shape": 1.5, "scale": 0.6}
Y = np.array([-1.6, -1.2, 1.9, -1.4, 2.3, 0.2])
GROUPS = {1: [0, 0, 0, 0, 0, 0], 2: [0, 0, 0, 1, 1, 1], 3: [0, 0, 1, 1, 2, 2]}
X = np.array([-1.5, 0.4, 5.0])
STEERING_EDGES = np.linspace(-4, 4, 42)
WARMUP = 500
PROCESSES = {
    "stable": bnp.Stable,
    "dirichlet": bnp.Dirichlet,
    "generalized_gamma": bnp.GeneralizedGamma,
    "pitman_yor": bnp.PitmanYor,
}
NO_MOVES = {
    "births": 0,
    "urn_flips": 0,
    "urn_changes": 0,
    "attachments": 0,
    "shares": 0,
    "splits": 0,
    "blind_splits": 0,
    "even_splits": 0,
    "trajectories": 0,
    "pivoting": 0,
}


def as_prior(name, value):
    """The oracle writes a prior as a pair."""
    if np.ndim(value) == 0:
        return value
    return bnp.Beta(*value) if name in ("sigma", "z") else bnp.Gamma(shape=value[0], rate=value[1])


def build_process(process, **parameters):
    return PROCESSES[process](**{name: as_prior(name, v) for name, v in parameters.items()})


@dataclass(frozen=True)
class Table:
    """The core's entries, group by group: `counts` rows lie from `lower` to `upper`."""

    groups: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    counts: np.ndarray

    @classmethod
    def of_rows(cls, groups, lower, upper):
        """Merges equal rows. The order is kept if they are neighbours."""
        tally = Counter(zip(groups, lower, upper, strict=True))
        groups, *ends = map(np.array, zip(*tally, strict=True))
        return cls(groups, *np.array([*ends, list(tally.values())], float))

    def edges(self):
        """Those of the entries, and two more so that some cells span several intervals."""
        edges = np.union1d([self.lower, self.upper], [-1.7, 2.1])
        return edges[np.isfinite(edges)]


def start_chain(
    process, z, kernel, table, *, edges=None, by_cells=False, floor=0, schedule=None, **options
):
    """`floor` is that of the scale, and `schedule` holds changes to the default one."""
    floors = dict.fromkeys(BASE_PARAMETERS, 0) | {"scale": floor}
    chain = native.Chain(
        core_process(process, z),
        [core_parameter(kernel[name], floor=floors[name]) for name in BASE_PARAMETERS],
        np.bincount(table.groups).astype(np.uintp),
        table.lower,
        None if (table.lower == table.upper).all() else table.upper,
        None if (table.counts == 1).all() else table.counts,
        edges,
        by_cells,
        columns=GaussianFamily(1).draw_columns(),
        **{"seed": 1, "start_shared": True, "start_fragmented": False} | options,
    )
    if schedule:
        chain.schedule = chain.schedule | schedule
    return chain


def keep_draws(chain, n_draws, thin):
    return Records(*chain.advance(chain.sweeps + n_draws * thin, np.inf, thin))


def densities(records, x):
    """With shape (group, point, draw)."""
    measures = summaries.Measures(records.tables, native.KERNEL_FAMILIES["gaussian"], 1)
    return measures.curves(0, x[None], first_group=0, n_groups=records.groups.shape[1], part=0)


def _labelled_traces(chain, groups, n_draws, thin):
    pieces, labels = [], []
    for _ in range(n_draws):
        pieces.append(keep_draws(chain, 1, thin))
        labels.append(chain.labels())
    recorded = recorded_traces(Records.join(pieces), groups)
    from_labels = partition_traces(np.array(labels), groups)
    for name in recorded.keys() & from_labels.keys():
        np.testing.assert_array_equal(recorded[name], from_labels[name])
    return recorded | from_labels


def recorded_traces(records, groups):
    draw_of_atom = np.repeat(np.arange(len(records)), records.atom_counts)
    in_shared_urn = records.atom("urn") == 0
    density = densities(records, X)
    return {
        "p_n_clusters_total": records.atom_counts[:, None] == 1 + np.arange(len(groups)),
        "mean_n_clusters": records.group("n_clusters"),
        "mean_n_in_shared_urn": np.bincount(draw_of_atom, in_shared_urn),
        "density": density.transpose(2, 0, 1),
        **{
            f"mean_{name}": records.draw(name)
            for name in ("n_shared", "sigma", "z", "mass", "strength")
        },
    }


def assert_chain_is_exact(
    n_groups,
    *,
    z,
    schedule=None,
    rows=(Y, Y),
    kernel=KERNEL,
    by_cells=False,
    instruction_set=None,
    n_draws=10_000,
    thin=5,
    **process,
):
    """`rows` holds the lower and the upper ends. Returns the chain."""
    groups, (lower, upper) = GROUPS[n_groups], rows
    table = Table.of_rows(groups, lower, upper)
    chain = start_chain(
        build_process(**process),
        as_prior("z", z),
        kernel,
        table,
        edges=table.edges() if by_cells else STEERING_EDGES,
        by_cells=by_cells,
        schedule=schedule,
        instruction_set=instruction_set,
    )
    chain.advance(WARMUP, np.inf, 0)
    if by_cells:
        traces = recorded_traces(keep_draws(chain, n_draws, thin), groups)
    else:
        traces = _labelled_traces(chain, groups, n_draws, thin)
    exact = exact_posterior(lower, groups, upper=upper, z=z, kernel=kernel, x=X, **process)
    names = sorted(traces.keys() & exact.keys())
    assert_agrees({name: traces[name] for name in names}, {name: exact[name] for name in names})
    return chain
