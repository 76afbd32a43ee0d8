"""What any model implies before the data."""

import numpy as np
from hypothesis import strategies as st

import bnpfast as bnp
from bnpfast import prior
from tests.properties import inputs
from tests.properties.outcomes import (
    SLACK,
    assert_finite,
    assert_ordered,
    assert_within,
    attempt,
    examples,
)

GROUP_SIZES = st.lists(inputs.SIZES, min_size=1, max_size=3)
SUPPORTS = inputs.among([None, "positive", (0, 1)], [(None, -1e300)])
# A prior on a parameter takes seconds of quadrature, which tests/prior spends on a few.
FIXED_PROCESSES = st.one_of(
    inputs.built(bnp.Stable, sigma=inputs.FIXED_SIGMAS),
    inputs.built(bnp.Dirichlet, mass=inputs.SHAPES | inputs.GAMMAS),
    inputs.built(
        bnp.GeneralizedGamma, sigma=inputs.FIXED_SIGMAS, mass=inputs.SHAPES, tilt=inputs.SHAPES
    ),
    inputs.built(bnp.PitmanYor, sigma=inputs.FIXED_SIGMAS, strength=inputs.SHAPES),
)


@examples(80, SUPPORTS.flatmap(lambda it: inputs.mixtures(support=it)), GROUP_SIZES, st.data())
def test_simulations(model, sizes, data):
    in_any_support = st.just(np.linspace(0.1, 0.9, 5))
    like = data.draw(inputs.optional(inputs.either(in_any_support, inputs.columns(5))))
    x, seed = data.draw(inputs.optional(inputs.points([0.5]))), data.draw(inputs.SEEDS)
    if (found := attempt(prior.simulate, model, sizes, like=like, x=x, rng=seed)) is not None:
        assert_finite(found.y, found.atoms.mean, found.atoms.sd, *found.truth.values())
        assert x is None or (np.isfinite(found.density) & (found.density >= 0)).all()
    if (counts := attempt(prior.simulate_counts, model, sizes, draws=3, rng=seed)) is not None:
        assert_within(counts["n_clusters"], 1, sizes)
        assert_ordered(0, counts["n_shared"], counts["n_clusters_total"], sum(sizes))


@examples(40, FIXED_PROCESSES, st.sampled_from([10, 1, 2, 1000]), inputs.LEVELS)
def test_the_law_of_the_number_of_clusters(process, n, level):
    if (law := attempt(prior.n_clusters, process, n)) is not None:
        assert_within(law.probabilities, 0, 1)
        assert_ordered(1, law.mean, n)
        assert_ordered(1, *law.interval(level), n)
        assert_finite(law.sd)


@examples(15, FIXED_PROCESSES, inputs.ZS)
def test_correlations(process, z):
    found = attempt(prior.correlation, process, z)
    assert found is None or 0 <= found <= 1 + SLACK


@examples(
    15,
    st.sampled_from([bnp.Stable, bnp.Dirichlet, bnp.PitmanYor]),
    inputs.among([10, 3], [1, 2]),
    st.data(),
)
def test_calibration(family, n, data):
    edges = st.sampled_from([1, 1 + 1e-9, 2, 10 - 1e-9, 10])
    reachable = st.floats(0.3, 0.9).map(lambda share: 1 + share * (n - 1))
    clusters = data.draw(inputs.widened(reachable, edges, inputs.REAL))
    process = attempt(prior.calibrate, family, n=n, clusters=clusters)
    assert process is None or abs(prior.n_clusters(process, n).mean / clusters - 1) < 1e-5
