"""Samples too large to enumerate under hierarchical sharing. Each false-alarm rate is 1e-4."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats

from bnpfast._core import native
from bnpfast.results.records import Records
from tests.exactness.agreement import assert_agrees
from tests.exactness.chains import WARMUP, keep_draws
from tests.exactness.hierarchy import cases
from tests.exactness.hierarchy.chains import densities, start_chain, state_traces
from tests.exactness.hierarchy.enumeration import SCALES

LEARNT_PROCESS = {"process": "generalized_gamma", "sigma": (4, 8), "mass": (5, 4)}


def log_rising(start, count):
    return special.gammaln(start + count) - special.gammaln(start)


@pytest.mark.parametrize(
    ("counts", "schedule"),
    [
        ([[3000, 1000], [1500, 2500], [3900, 100], [700, 300]], {"trajectories": 0.1}),
        (  # Parts that stay unmarked then weigh on the shapes, which trajectories move.
            [[30, 1], [25, 0], [40, 3], [30, 0], [20, 6], [35, 1]],
            {
                "trajectories": 1,
                "trajectory_length": 3,
                "trajectory_step": 1,
                "part_persistence": 0.5,
            },
        ),
    ],
    ids=["tables in blocks", "unmarked parts"],
)
def test_weights_of_two_distant_clusters(counts, schedule):
    """The mass is too small for a third, so the counts are known, and only the tables are not."""
    counts = np.array(counts)
    groups = tuple(np.repeat(np.arange(len(counts)), counts.sum(axis=1)).tolist())
    lower = np.repeat(np.tile([-30.0, 29.0], len(counts)), counts.ravel())
    model = replace(
        cases.WEIGHTS_ONLY,
        process={"process": "dirichlet", "mass": 1e-7},
        kernel={"mean": 0.0, "kappa": 1e-4, "shape": 1e4, "scale": 50.0},
        concentration=stats.gamma(8, scale=4.0),
    )
    case = cases.with_rows(model, groups, lower, lower + 1)
    chain = start_chain(case, by_cells=True, schedule={"imputations": 0})
    while chain.sweeps < 50_000 and keep_draws(chain, 1, 100).atom_counts[0] > 2:
        pass  # trajectories drain the extra clusters that it starts with
    chain.schedule = chain.schedule | schedule
    records = keep_draws(chain, 20_000, 1)
    records = records[records.atom_counts == 2]
    jumps, is_first = records.atom("weight"), records.parameters("atoms")[:, 0] < 0
    draws = np.log([jumps[is_first] / jumps[~is_first], records.draw("concentration")]).T

    logit, log_c = nodes = np.mgrid[-3:7:0.02, -1:6:0.02].reshape(2, -1)
    shapes = np.exp(log_c) * special.expit([logit, -logit])
    log_law = model.concentration.logpdf(np.exp(log_c)) + log_c  # the logit's prior is flat
    log_law += log_rising(shapes, counts[..., None]).sum(axis=(0, 1))
    log_law -= log_rising(np.exp(log_c), counts.sum(axis=1)[:, None]).sum(axis=0)
    weights = special.softmax(log_law)
    middle = nodes @ weights
    assert len(records) > 19_000
    assert_agrees(
        {"means": draws, "variances": (draws - middle) ** 2},
        {"means": middle, "variances": weights @ (nodes.T - middle) ** 2},
    )


def test_cells_agree_with_rows_when_everything_is_learnt():
    """One chain moves its atoms and maps mostly along trajectories, and the other makes none."""
    values = np.random.default_rng(0).normal(np.repeat([-1.5, 1, -1, 2], [25, 15, 10, 30]), 0.7)
    lower = np.sort(np.floor(2 * values).reshape(2, -1)).ravel() / 2
    model = replace(cases.LEARNT, process=LEARNT_PROCESS, kernel=cases.LEARNT_KERNEL)
    case = cases.with_rows(model, (0,) * 40 + (1,) * 40, lower, lower + 0.5)

    def traces(**options):
        records = keep_draws(start_chain(case, **options), 4000, 8)
        return state_traces(case, records) | {"density": densities(case, records)}

    by_rows, by_cells = (
        traces(schedule={"trajectories": 0}, seed=2),
        traces(by_cells=True, schedule={"imputations": 0.05, "realignments": 2}),
    )
    differences = {name: by_cells[name] - by_rows[name] for name in by_rows}
    zeros = {name: np.zeros(values.shape[1:]) for name, values in differences.items()}
    assert_agrees(differences, zeros, max_relative_error=0.06)


def draw_values(records, groups, labels, rng):
    """Each row from its group's version of its atom."""
    versions = np.empty((groups[-1] + 1, len(records.atoms), 2))
    places = records.part("group").astype(int), records.part("atom").astype(int)
    versions[places] = records.parameters("parts")[:, :2]
    means, precisions = versions[groups, labels].T
    return means + rng.standard_normal(len(groups)) / np.sqrt(precisions)


SIX_GROUPS = replace(cases.LEARNT, process=LEARNT_PROCESS, kernel=cases.LEARNT_KERNEL)
# Many rows pin their atoms and maps down, so those are kept alike to let the clusters move.
SEVERAL_TILES = replace(
    cases.LEARNT,
    process=LEARNT_PROCESS,
    kernel={"mean": 0.0, "kappa": 30.0, "shape": 50.0, "scale": 50.0},
    concentration=stats.gamma(10, scale=0.3),
    **dict.fromkeys(SCALES, stats.fisk(5, scale=0.06)),
)
WIDE_STRETCHES = replace(SIX_GROUPS, stretch=stats.gamma(6, scale=native.WIDEST_LOG_STRETCH / 8))


@pytest.mark.parametrize(
    ("model", "sizes"),
    [
        (SIX_GROUPS, (4, 1, 2, 3, 1, 2)),
        (SEVERAL_TILES, (270, 20)),
        (WIDE_STRETCHES, (1, 2, 1)),
        (replace(SIX_GROUPS, drift=0.0), (9, 1, 2, 3, 1, 2, 1, 1, 4)),
    ],
    ids=["six groups", "several tiles of rows", "truncated stretches", "no drift"],
)
def test_fresh_data_at_each_sweep_keep_the_prior(model, sizes):
    """Geweke's (2004) test. Under its prior, a parameter's probability transform is uniform."""
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    case = cases.with_rows(model, tuple(groups.tolist()), rng.normal(size=len(groups)))
    chain = start_chain(
        case, schedule={"trajectories": 0.2, "trajectory_length": 1, "trajectory_step": 0.6}
    )
    steps = []
    for _ in range(WARMUP + 12_000):
        steps.append(keep_draws(chain, 1, 1))
        chain.set_values(draw_values(steps[-1], groups, chain.labels(), rng))
    records = Records.join(steps[WARMUP:])
    shape, rate = LEARNT_PROCESS["mass"]
    priors = {name: vars(case)[name] for name in ("concentration", *SCALES) if vars(case)[name]}
    priors |= {
        "sigma": stats.beta(*LEARNT_PROCESS["sigma"]),
        "mass": stats.gamma(shape, 0, 1 / rate),
    }
    priors |= {f"kernel.{name}": law for name, law in case.kernel.items() if hasattr(law, "cdf")}
    uniforms = {name: law.cdf(records.draw(name)) for name, law in priors.items()}
    shifts, stretches = records.group("shift[0]")[:, 0], records.group("stretch[0]")[:, 0]
    uniforms["a shift"] = special.ndtr(shifts / (records.draw("shift") * case.shift_units[0]))
    sds = records.draw("stretch")
    bounds = native.WIDEST_LOG_STRETCH / sds
    uniforms["a stretch"] = stats.truncnorm.cdf(np.log(stretches) / sds, -bounds, bounds)
    traces = {name: np.column_stack([u, (u - 0.5) ** 2]) for name, u in uniforms.items()}
    assert chain.trajectory_acceptance > 0.5 or model is WIDE_STRETCHES  # which leave the edges
    assert_agrees(traces, dict.fromkeys(traces, (1 / 2, 1 / 12)), max_relative_error=0.08)
