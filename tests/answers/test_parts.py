"""Every answer honours a group's own weight and version of an atom, in tables built by hand."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import bnpfast as bnp
from bnpfast._core.summaries import CURVES, PARTS, Measures
from bnpfast.mixture.curves.marginal import PairDensities, project
from bnpfast.mixture.redaction import without_traces_of_rows
from bnpfast.model.kernels.gaussian import GaussianFamily
from bnpfast.results.records import Records

KERNEL, COLUMNS = GaussianFamily(1), GaussianFamily(1).draw_columns()
# Atoms 0 and 1 are in the shared urn, and 2 and 3 are the own atoms of groups 0 and 1.
URNS, N_GROUPS, LONE_ENTRIES = [0, 0, 1, 2], [3, 1, 1, 1], [-1, 1, -1, -1]
WEIGHTS, MEANS, SDS = [2, 1, 0.5, 3], [-2, 0, 1, 3], [1, 0.5, 0.7, 0.3]
SHARES = [1, 0.5, 2]
# Draw, group and atom: weight, mean and sd. Two draws and a group have none.
OVERRIDES = {(1, 0, 1): (4, 0.4, 0.9), (1, 1, 3): (0.2, 2, 2), (3, 1, 0): (0.1, -1, 0.2)}
N_DRAWS, X = 4, np.linspace(-3, 4, 9)
CASES = [(draw, group) for draw in range(N_DRAWS) for group in range(3)]


def table(name, n_rows, parameters, **columns):
    names = COLUMNS[name][: len(COLUMNS[name]) - np.shape(parameters)[1]]
    return np.column_stack(
        [np.broadcast_to(columns.get(n, 0.0), n_rows) for n in names] + [parameters]
    )


def normals(means, sds):
    return KERNEL.atoms_with(np.array(means, float), np.square(sds))


@pytest.fixture
def records():
    """The rates are 0, so there are no unoccupied atoms."""
    draws = table("draws", N_DRAWS, [[0, 1, 2, 1]] * N_DRAWS, n_clusters=4, n_shared=1, sigma=0.2)
    groups = table("groups", 3, np.empty((3, 0)), n_clusters=1, share=SHARES)
    atoms = table(
        "atoms",
        4,
        normals(MEANS, SDS),
        size=5,
        n_groups=N_GROUPS,
        lone_entry=LONE_ENTRIES,
        weight=WEIGHTS,
        urn=URNS,
    )
    (draw, group, atom), (weight, mean, sd) = (
        np.transpose(list(OVERRIDES)),
        np.transpose(list(OVERRIDES.values())),
    )
    parts = table(
        "parts", 3, normals(mean, sd), draw=draw, group=group, atom=atom, size=1, weight=weight
    )
    return Records(
        draws, np.tile(groups, (N_DRAWS, 1, 1)), np.tile(atoms, (N_DRAWS, 1)), parts, COLUMNS
    )


def measures(records):
    return Measures(records.tables, KERNEL.code, 1)


def truth(draw, group):
    """Each atom's probability and law."""
    factors = [SHARES[group] if urn == 0 else urn == group + 1 for urn in URNS]
    atoms = zip(np.multiply(WEIGHTS, factors), MEANS, SDS, strict=True)
    weights, means, sds = np.transpose(
        [OVERRIDES.get((draw, group, j), a) for j, a in enumerate(atoms)]
    )
    return weights / weights.sum(), stats.norm(means, sds)


def terms(draw, group, x=X, function="pdf"):
    """With shape (point, atom)."""
    weights, laws = truth(draw, group)
    return weights * getattr(laws, function)(x[:, None])


def curves(records, curve, x=X, part="all"):
    return measures(records).curves(
        CURVES[curve], x[None], first_group=0, n_groups=3, part=PARTS[part]
    )


def rows(group, x=X):
    return np.full(len(x), group, np.uintp), x[None]


@pytest.mark.parametrize(("draw", "group"), CASES)
def test_curves(records, draw, group):
    for curve, function in (("density", "pdf"), ("cdf", "cdf")):
        for part, atoms in (("all", np.s_[:]), ("shared", np.s_[:1]), ("own", np.s_[1:])):
            expected = terms(draw, group, X, function)[:, atoms].sum(axis=1)
            assert_allclose(curves(records, curve, X, part)[group, :, draw], expected, atol=1e-12)
    levels = np.array([0.05, 0.5, 0.8])
    quantiles = curves(records, "quantile", levels)[group, :, draw]
    assert_allclose(terms(draw, group, quantiles, "cdf").sum(axis=1), levels, rtol=1e-9)


@pytest.mark.parametrize(("draw", "group"), CASES)
def test_likelihoods(records, draw, group):
    found, expected = measures(records), terms(draw, group)
    assert_allclose(np.exp(found.log_likelihood(*rows(group), None)[draw]), expected.sum(axis=1))
    masses = (terms(draw, group, X + 1, "cdf") - terms(draw, group, X, "cdf")).sum(axis=1)
    assert_allclose(np.exp(found.log_likelihood(*rows(group), X + 1)[draw]), masses, atol=1e-12)
    expected[1] /= 1 - truth(draw, group)[0][1]  # entry 1 is alone in atom 1, which goes with it
    expected[1, 1] = 0
    left_out = found.leave_one_out(*rows(group), None, 0, None)[draw]
    assert_allclose(np.exp(left_out), expected.sum(axis=1))


@pytest.mark.parametrize(("draw", "group"), CASES)
def test_weights(records, draw, group):
    found, (weights, laws) = measures(records), truth(draw, group)
    assert_allclose(found.common_mass()[group, draw], weights[:2].sum())
    assert_allclose(found.shared_weight()[draw, group], weights[0])
    own = replace(records, atoms=found.group_atoms(group))[draw : draw + 1]
    assert_allclose(own.atom("weight") / own.atom("weight").sum(), weights)
    assert_allclose(KERNEL.moments(own.parameters("atoms"))[..., 0], laws.stats())


@pytest.mark.parametrize("group", range(3))
def test_membership(records, group):
    atoms = np.arange(4 * N_DRAWS + 1, dtype=np.uintp)
    found = measures(records).membership(
        *rows(group), None, 4, atoms, atoms[:-1] % 4, np.ones(4 * N_DRAWS)
    )
    each = np.array([terms(draw, group) for draw in range(N_DRAWS)])
    assert_allclose(found.T, (each / each.sum(axis=2, keepdims=True)).mean(axis=0), atol=1e-12)


@pytest.mark.parametrize(("draw", "group"), CASES)
def test_samples_and_labels(records, draw, group):
    """The false-alarm rate is below 1e-4 over all cases."""
    n, x = 5000, np.array([-0.5])
    counts = n * (np.arange(N_DRAWS) == draw).astype(np.uintp)
    values = measures(records).sample(counts, group=group, seed=0)[:, 0]
    assert stats.kstest(values, lambda v: terms(draw, group, v, "cdf").sum(axis=1)).pvalue > 1e-6
    labels = measures(records).labels(*rows(group, x.repeat(n)), None, 0)[draw]
    for atom, chance in enumerate(terms(draw, group, x)[0] / terms(draw, group, x).sum()):
        assert stats.binomtest(int((labels == atom).sum()), n, chance).pvalue > 1e-6


def test_the_remainder_keeps_its_weight_beside_parts(records):
    records.draw("shared_rate")[:], records.group("own_rate")[:] = 0.6, 0.3
    weights = np.array([0.1, 1 * SHARES[1], 0, 3])  # of group 1 in draw 3
    remainder, prior = 0.6 * SHARES[1] + 0.3, stats.t(4)  # the predictive of this base measure
    expected = (weights.sum() * terms(3, 1).sum(axis=1) + remainder * prior.pdf(X)) / (
        weights.sum() + remainder
    )
    found = measures(records).leave_one_out(*rows(1), None, len(X), None)[3]
    assert_allclose(np.exp(found), expected)


def test_parts_follow_their_draws(records):
    whole = curves(records, "density")
    assert_array_equal(curves(records[1::2], "density"), whole[..., 1::2])
    assert_array_equal(curves(records[2:], "density"), whole[..., 2:])
    pieces = list(records.in_pieces(3))
    assert_array_equal(np.dstack([curves(piece, "density") for piece in pieces]), whole)
    assert_array_equal(Records.join(pieces).parts, records.parts)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda parts: parts[::-1],
        lambda parts: parts[[0, 0, 1]],
        lambda parts: parts[:, :-1],
        lambda parts: parts + np.eye(1, 8, 0),  # a draw that is not there
        lambda parts: parts + np.eye(1, 8, 1),  # another group's own atom
        lambda parts: parts + np.eye(1, 8, 2),  # an atom that is not there
        lambda parts: parts + np.eye(1, 8, 2) / 2,
    ],
)
def test_spoilt_parts_are_refused(records, spoil):
    measures(records).check()
    with pytest.raises(ValueError, match="argument"):
        measures(replace(records, parts=np.ascontiguousarray(spoil(records.parts)))).check()


def moved_in_group_1(kernel, records, shift):
    """Parts that move all of that group's atoms, and keep their weights."""
    draws, is_shared = records.draw_of_atoms, records.atom("urn") == 0
    weights = records.atom("weight") * np.where(is_shared, records.group("share")[draws, 1], 1)
    atoms, ones = records.parameters("atoms").copy(), np.ones(len(draws))
    kernel.means(atoms)[:] += shift
    positions = np.arange(len(draws)) - records.first_atoms[draws]
    parts = np.column_stack([draws, ones, positions, ones, weights, atoms])
    return replace(records, parts=parts[records.atom("urn") != 1])


Y, GROUPS = np.random.default_rng(0).normal(size=(30, 2)), np.arange(30) % 2


def test_marginals_pairs_and_redaction_move_with_the_parts():
    post = bnp.Mixture(z=bnp.Beta(1, 1)).fit(
        Y, GROUPS, chains=1, warmup=20, draws=8, rng=0, progress=False
    )
    problem, run, grid = post._problem, post._run, np.linspace(-2, 2, 9)
    moved = replace(run, records=moved_in_group_1(problem.kernel, run.records, 0.5))
    before = PairDensities(problem, run.records, [0, 1]).on_grid(0, 1, grid, grid)
    after = PairDensities(problem, moved.records, [0, 1]).on_grid(0, 1, grid, grid)
    assert_allclose(after[0], before[0])
    assert_allclose(after[1, 1:, 1:], before[1, :-1, :-1])

    def means_in_group_1(problem, run):
        own = problem.in_group(run.records, 1)
        return problem.restore(
            problem.kernel.means(own.parameters("atoms"))[own.atom("weight") > 0]
        )

    expected = means_in_group_1(problem, moved)
    assert_allclose(means_in_group_1(*project(problem, moved, 1)), expected[:, 1])
    assert_allclose(means_in_group_1(*without_traces_of_rows(problem, moved)), expected)


def test_a_sampler_gives_each_row_its_own_group_s_version():
    sampler = bnp.Mixture().sampler(Y[:, 0], GROUPS, rng=0)
    problem = sampler._problem
    atoms = [problem.in_group(sampler._draw, group).parameters("atoms") for group in (0, 1)]
    means = problem.restore(np.array([problem.kernel.means(each) for each in atoms]))
    assert (means[0] != means[1]).all()
    assert_allclose(sampler.means, means[GROUPS, sampler.labels])


@pytest.mark.parametrize("name", ["draws", "groups", "atoms", "parts"])
def test_the_names_of_the_columns_are_those_of_the_header(name):
    header = (Path(__file__).parents[2] / "csrc/include/bnpfast/draws.h").read_text()
    declared = re.findall(rf"^ +BNP_(?:URNS_)?{name[:-1].upper()}_(\w+)", header, re.MULTILINE)
    ends = ("COMMON_COLUMNS", "COLUMNS", "BASE", "PARAMETERS")
    expected = [column.lower() for column in declared if column not in ends]
    assert [column for column in COLUMNS[name] if not column.startswith("kernel.")] == expected


@pytest.mark.parametrize(("draw", "group"), CASES)
def test_moments(records, draw, group):
    (weights, laws), found = truth(draw, group), measures(records)
    mean = weights @ laws.mean()
    expected = mean, np.sqrt(weights @ laws.moment(2) - mean**2)
    assert_allclose(found.moments(None, first_group=0, n_groups=3)[group, :, draw], expected)
    halving = np.array([-40, 40, 0, 0, -0.5])  # maps x to exp(x / 2)
    mean, square = (weights @ np.exp(k * laws.mean() + k**2 * laws.var() / 2) for k in (0.5, 1))
    mapped = found.moments(halving, first_group=group, n_groups=1)[0, :, draw]
    assert_allclose(mapped, [mean, np.sqrt(square - mean**2)], rtol=1e-6)
