"""Runs one chain of the C core on a tiny sample, and reads from it what the oracle knows."""

import numpy as np

import bnpfast as bnp
from bnpfast._core import native
from bnpfast.priors import core_parameter
from bnpfast.processes import core_process
from bnpfast.records import Records
from tests.exactness.agreement import assert_agrees, partition_traces
from tests.exactness.enumeration import exact_posterior

KERNEL = {"mean": 0.3, "kappa": 0.25, "shape": 1.5, "scale": 0.6}
Y = np.array([-1.6, -1.2, 1.9, -1.4, 2.3, 0.2])
GROUPS = {1: [0, 0, 0, 0, 0, 0], 2: [0, 0, 0, 1, 1, 1], 3: [0, 0, 1, 1, 2, 2]}
X = np.array([-1.5, 0.4, 5.0])
PROCESSES = {
    "stable": bnp.Stable,
    "dirichlet": bnp.Dirichlet,
    "generalized_gamma": bnp.GeneralizedGamma,
    "pitman_yor": bnp.PitmanYor,
}
NO_MOVES = {
    "urn_flips": 0,
    "urn_changes": 0,
    "attachments": 0,
    "shares": 0,
    "splits": 0,
    "glides": 0,
}


def as_prior(name, value):
    """The oracle writes a prior as a pair."""
    if np.ndim(value) == 0:
        return value
    return bnp.Beta(*value) if name in ("sigma", "z") else bnp.Gamma(shape=value[0], rate=value[1])


def build_process(process, **parameters):
    return PROCESSES[process](**{name: as_prior(name, v) for name, v in parameters.items()})


def start_chain(process, z, kernel, lower, upper, groups, *, by_cells, instruction_set):
    # By cells, the extra edges make some cells span several intervals.
    edges = np.union1d([lower, upper], [-1.7, 2.1]) if by_cells else np.linspace(-4, 4, 42)
    return native.Chain(
        core_process(process, z),
        [core_parameter(kernel[name]) for name in ("mean", "kappa", "shape", "scale")],
        np.bincount(groups).astype(np.uintp),
        lower,
        None if (lower == upper).all() else upper,
        None,
        edges[np.isfinite(edges)],
        by_cells,
        seed=1,
        start_shared=True,
        start_fragmented=False,
        instruction_set=instruction_set,
    )


def _labelled_traces(chain, groups, n_draws, thin):
    pieces, labels = [], []
    for _ in range(n_draws):
        pieces.append(Records(*chain.advance(chain.sweeps + thin, np.inf, thin)))
        labels.append(chain.labels())
    recorded = recorded_traces(Records.join(pieces), groups)
    from_labels = partition_traces(np.array(labels), groups)
    for name in recorded.keys() & from_labels.keys():
        np.testing.assert_array_equal(recorded[name], from_labels[name])
    return recorded | from_labels


def recorded_traces(records, groups):
    columns = native.DRAW_COLUMNS
    draw_of_atom = np.repeat(np.arange(len(records)), records.atom_counts)
    in_shared_urn = records.atoms[:, native.ATOM_COLUMNS["urn"]] == 0
    density = native.density(*records.tables, X, first_group=0, n_groups=max(groups) + 1, part=0)
    return {
        "p_n_clusters_total": records.atom_counts[:, None] == 1 + np.arange(len(groups)),
        "mean_n_clusters": records.groups[..., native.GROUP_COLUMNS["n_clusters"]],
        "mean_n_in_shared_urn": np.bincount(draw_of_atom, in_shared_urn),
        "density": density.transpose(2, 0, 1),
        **{
            f"mean_{name}": records.draws[:, columns[name]]
            for name in ("n_shared", "sigma", "z", "mass", "strength")
        },
    }


def assert_chain_is_exact(
    n_groups,
    *,
    z,
    schedule=None,
    y=Y,
    kernel=KERNEL,
    resolution=0.0,
    by_cells=False,
    instruction_set=None,
    n_draws=20_000,
    thin=5,
    **process,
):
    groups = GROUPS[n_groups]
    chain = start_chain(
        build_process(**process),
        as_prior("z", z),
        kernel,
        np.subtract(y, resolution / 2),
        np.add(y, resolution / 2),
        groups,
        by_cells=by_cells,
        instruction_set=instruction_set,
    )
    chain.schedule = chain.schedule | (schedule or {})
    chain.advance(500, np.inf, 0)
    if by_cells:
        traces = recorded_traces(
            Records(*chain.advance(500 + n_draws * thin, np.inf, thin)), groups
        )
    else:
        traces = _labelled_traces(chain, groups, n_draws, thin)
    exact = exact_posterior(y, groups, z=z, kernel=kernel, x=X, resolution=resolution, **process)
    names = traces.keys() & exact.keys()
    assert_agrees({n: traces[n] for n in sorted(names)}, {n: exact[n] for n in sorted(names)})
