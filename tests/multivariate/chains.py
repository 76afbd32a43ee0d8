"""Runs one chain of the C core on a few rows of three values, and compares it with the oracle."""

import numpy as np

from bnpfast._core import native, summaries
from bnpfast.model.kernels import FAMILIES
from bnpfast.model.priors import core_parameter
from bnpfast.model.processes import core_process
from bnpfast.results.records import Records
from tests.exactness.agreement import assert_agrees, partition_traces
from tests.exactness.chains import BASE_PARAMETERS, GROUPS, WARMUP, build_process, keep_draws
from tests.exactness.enumeration import exact_posterior

KERNELS = {
    "multivariate": {
        "mean": [0.3, -0.2, 0.5],
        "kappa": 0.4,
        "df": 5.5,
        "scale": [[2.0, 0.9, -0.5], [0.9, 1.5, 0.3], [-0.5, 0.3, 2.5]],
    },
    "diagonal": {
        "mean": [0.3, -0.2, 0.5],
        "kappa": [0.25, 0.6, 0.4],
        "shape": [1.5, 3.0, 2.0],
        "scale": [0.8, 2.0, 1.1],
    },
}
Y = np.array(
    [
        [-1.2, -0.8, 0.9],
        [-0.5, -0.9, 0.1],
        [1.4, 0.7, -0.3],
        [-0.9, -0.2, 1.2],
        [1.1, 1.0, 0.4],
        [0.2, -0.1, 0.6],
    ]
)
X = np.array([[-0.9, -0.6, 0.7], [1.5, 0.4, -0.6]])
PADDING = 8


def core_base(family, kernel):
    if family == "diagonal":
        values = np.column_stack([kernel[name] for name in BASE_PARAMETERS]).ravel()
    else:
        triangle = np.array(kernel["scale"])[np.tril_indices(len(kernel["mean"]))]
        values = [*kernel["mean"], kernel["kappa"], kernel["df"], *triangle]
    return list(map(core_parameter, values))


def start_chain(process, z, family, base, groups, lower, upper=None, *, borrowed=False, **options):
    """The ends have shape (row, column)."""

    def by_column(rows):
        return np.pad(rows.T, [(0, 0), (0, PADDING * borrowed)]).ravel()

    return native.Chain(
        core_process(process, z),
        base,
        np.bincount(groups).astype(np.uintp),
        by_column(lower),
        None if upper is None else by_column(upper),
        columns=FAMILIES[family](lower.shape[1]).draw_columns(),
        family=native.KERNEL_FAMILIES[family],
        dimension=lower.shape[1],
        borrowed_stride=borrowed * (len(lower) + PADDING),
        **{"seed": 1, "start_shared": True, "start_fragmented": False} | options,
    )


def _traces(chain, family, groups, x, n_draws, thin):
    pieces, labels = [], []
    for _ in range(n_draws):
        pieces.append(keep_draws(chain, 1, thin))
        labels.append(chain.labels())
    records = Records.join(pieces)
    in_shared_urn = records.atom("urn") == 0
    traces = partition_traces(np.array(labels), groups)
    traces["mean_n_in_shared_urn"] = np.add.reduceat(in_shared_urn, records.first_atoms, dtype=int)
    if len(x) > 0:
        measures = summaries.Measures(records.tables, native.KERNEL_FAMILIES[family], x.shape[1])
        curves = measures.curves(0, x.T.copy(), first_group=0, n_groups=max(groups) + 1, part=0)
        traces["density"] = curves.transpose(2, 0, 1)
    return traces


def assert_chain_is_exact(
    family,
    n_groups,
    process,
    *,
    kernel=None,
    rows=(Y, None),
    x=X[:0],
    schedule=None,
    n_draws=6000,
    thin=3,
    **options,
):
    """`rows` holds the lower ends and any upper ones. The density is compared at `x`."""
    (lower, upper), kernel, z = rows, kernel or KERNELS[family], 0.55
    groups = GROUPS[n_groups][: len(lower)]
    base = core_base(family, kernel)
    chain = start_chain(build_process(**process), z, family, base, groups, *rows, **options)
    chain.schedule = chain.schedule | (schedule or {})
    chain.advance(WARMUP, np.inf, 0)
    traces = _traces(chain, family, groups, x, n_draws, thin)
    exact = exact_posterior(lower, groups, upper=upper, z=z, kernel=kernel, x=x, **process)
    assert_agrees(traces, {name: exact[name] for name in traces})
