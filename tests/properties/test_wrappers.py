"""The batch call and the scikit-learn estimator."""

import warnings

import numpy as np
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import bnpfast as bnp
from bnpfast.sklearn import BayesianMixture
from tests.properties import inputs
from tests.properties.outcomes import (
    assert_finite,
    assert_sound_run,
    assert_within,
    attempt,
    examples,
)


@examples(
    15,
    inputs.mixtures(),
    st.lists(inputs.SIZES.flatmap(inputs.columns), min_size=1, max_size=3),
    inputs.RUNS,
)
def test_a_batch_keeps_a_fit_or_a_refusal_for_each_data_set(model, datasets, run):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* data sets failed")
        batch = bnp.fit_many(model, dict(enumerate(datasets)), workers=1, **run)
    assert len(batch) + len(batch.errors) == len(batch.to_pandas()) == len(datasets)
    for key, error in batch.errors.items():
        assert isinstance(error, ValueError | TypeError)
        assert attempt(model.fit, datasets[key], **run) is None
    for posterior in batch.values():
        assert_sound_run(posterior)


@examples(60, st.data(), inputs.among([8, 30], [2, 3]), inputs.PROCESSES, inputs.SEEDS)
def test_the_estimator(data, n, process, seed):
    columns = data.draw(st.lists(inputs.columns(n), min_size=1, max_size=3))
    X, groups = np.column_stack(columns), data.draw(inputs.groups(n))
    estimator = BayesianMixture(
        process=process,
        kernel=data.draw(st.sampled_from([None, bnp.DiagonalGaussian()])),
        reg_covar=data.draw(st.just(1e-6) | inputs.POSITIVE),
        chains=1,
        warmup=10,
        draws=8,
        random_state=seed,
    )
    if attempt(estimator.fit, X, groups=groups) is None:
        return
    new = np.vstack([X[1:], np.full(X.shape[1], data.draw(inputs.REAL))])
    assert_allclose(estimator.predict_proba(new, groups=groups).sum(axis=1), 1)
    assert_within(estimator.score_samples(new, groups=groups), high=np.finfo(float).max)
    assert_finite(estimator.weights_, estimator.means_, estimator.covariances_)
    group = None if groups is None else estimator.groups_[0]
    rows, labels = estimator.sample(3, group=group)
    assert_finite(rows)
    assert_within(labels, 0, estimator.n_components_ - 1)
