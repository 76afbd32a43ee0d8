"""What the manual of release 0.1 promised still holds: its Python names, and its C example."""

import ast
import hashlib
import inspect
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from unittest.mock import patch

import numpy as np
import pytest

import bnpfast as bnp
from bnpfast.running.progress import Progress
from bnpfast.sklearn import BayesianMixture
from tests import api_reference
from tests.unit.fits import CHECKOUT

LINES = Path(__file__).with_name("names_0_1.txt").read_text("utf-8").splitlines()
NAMES = [line for line in LINES if line and not line.startswith("#")]
C_EXAMPLE_SHA256 = "8fd144710fb189686d8d2851efe359ac9d5b25146e32c20fe8a181a5996d5175"
# A model's follow from the way of sharing, and the others have become optional.
NOW_NONE = {
    "bnpfast.Mixture": ("process", "z"),
    "bnpfast.HazardMixture": ("z",),
    "bnpfast.prior.correlation": ("z",),
    "HazardMixture.fit": ("event",),
    "SurvivalComparison.hazard_ratio": ("t",),
}

Y, GROUPS = [0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb")
BRIEF = {"chains": 1, "warmup": 5, "draws": 8}


def interrupted(call, *arguments, **options):
    """The exception that a call raises after Ctrl-C."""
    control_c = patch.object(Progress, "show", side_effect=KeyboardInterrupt)
    with control_c, pytest.raises(KeyboardInterrupt) as stop:
        call(*arguments, **options, **BRIEF)
    return stop.value


@cache
def instances():
    """A real object of each class, by the name of the class."""
    post = bnp.Mixture().fit(Y, GROUPS, rng=0, **BRIEF)
    survival = bnp.HazardMixture().fit(Y, [1] * 6, GROUPS, rng=0, **BRIEF)
    simulation = bnp.prior.simulate(post.model, 5, rng=0)
    batch = bnp.fit_many(post.model, [Y], workers=1, rng=0, **BRIEF)
    conjugate = bnp.NormalInverseGamma(mean=0, kappa=1, shape=2, scale=2)
    semiconjugate = bnp.SemiConjugateNormal(mean=0, sd=1, shape=2, scale=2)
    objects = [
        *(post.model, post, bnp.Mixture().sampler(Y, rng=0), post.borrowing(rng=0, **BRIEF)),
        *(post.compare("a", "b"), post.n_clusters(), post.loo(), post.waic(), post.density(Y)),
        *(post.partition(), post.partition().clusters, post.partition().credible_ball()),
        *(post.summary(), post.checks[0], post.checks[0].target),
        *(survival.model, survival, survival.median(), survival.compare("a", "b")),
        *(simulation, simulation.atoms, bnp.prior.n_clusters(bnp.Dirichlet(mass=1), 5)),
        *(batch, BayesianMixture(**BRIEF).fit(np.c_[Y])),
        *(conjugate, semiconjugate, semiconjugate.update(Y), semiconjugate.update(Y).data),
        *(conjugate.predictive(), bnp.average_models([conjugate], Y)),
        bnp.predictive_check(conjugate, Y, np.min, size=2, rng=0),
        *(bnp.Interval(Y, Y), bnp.Beta(1, 1), bnp.Gamma(shape=1, rate=1), bnp.Normal(mean=0, sd=1)),
        interrupted(post.model.fit, Y),
        interrupted(bnp.fit_many, post.model, [Y], workers=1),
    ]
    return {type(it).__name__: it for it in objects}


def parameters(signature):
    """The positional ones in order, and the text of each one's default, or None if it has none."""
    found = ast.parse(f"def f{signature}: ...").body[0].args
    defaults = [None] * (len(found.args) - len(found.defaults)) + found.defaults + found.kw_defaults
    named = zip(found.args + found.kwonlyargs, defaults, strict=True)
    texts = {it.arg: default and ast.unparse(default) for it, default in named}
    return [it.arg for it in found.args], texts | ({"**": ""} if found.kwarg else {})


@pytest.mark.parametrize("line", NAMES, ids=lambda line: line.partition("(")[0])
def test_a_name_exists_and_takes_the_same_calls(line):
    path, bracket, rest = line.partition("(")
    owner, _, name = path.partition(".")
    thing = resolve_name(path) if owner == "bnpfast" else getattr(instances()[owner], name)
    if not bracket:
        assert not inspect.ismethod(thing)
        return
    old_order, old = parameters(bracket + rest)
    new_order, new = parameters(api_reference.signature(thing))
    old |= dict.fromkeys(NOW_NONE.get(path, ()), "None")
    assert new_order[: len(old_order)] == old_order
    assert {name: default for name, default in new.items() if name in old or default is None} == old
    if inspect.isclass(thing):
        instance = instances()[thing.__name__] if thing.__name__ in instances() else thing()
        assert all(hasattr(instance, argument) for argument in old)


@pytest.mark.parametrize(
    ("model", "data"),
    [(bnp.Mixture(), (Y, GROUPS)), (bnp.HazardMixture(), (Y, [1] * 6, GROUPS))],
    ids=["mixture", "survival"],
)
def test_a_fit_takes_every_option_of_a_run(model, data, tmp_path):
    options = BRIEF | {"thin": 2, "budget": 1e9, "rng": 0, "threads": 1, "progress": False}
    with ThreadPoolExecutor(1) as executor:
        post = model.fit(*data, **options, checkpoint=tmp_path / "job.npz", executor=executor)
    assert post.draws["sigma"].shape == (1, 8)


def test_the_keys_of_the_mappings():
    process = {"sigma", "z", "mass"}
    counts = {"n_clusters", "n_clusters_total", "n_shared"}
    found = instances()
    mixture = process | counts | {"mean", "kappa", "scale", "shared_weight"}
    assert mixture - {"z"} <= set(found["MixturePosterior"].draws)
    assert mixture <= set(bnp.Mixture(z=bnp.Beta(1, 1)).fit(Y, GROUPS, rng=0, **BRIEF).draws)
    assert process - {"z"} <= set(found["SurvivalPosterior"].draws)
    survival = bnp.HazardMixture(z=bnp.Beta(1.7, 1)).fit(Y, [1] * 6, GROUPS, rng=0, **BRIEF)
    assert process | {"n_shared_atoms", "n_own_atoms"} <= set(survival.draws)
    assert counts <= set(bnp.prior.simulate_counts(bnp.Mixture(), [2, 2], draws=1, rng=0))
    assert set(found["Borrowing"].scores) == {"dependent", "separate", "pooled"}
    assert set(found["Borrowing"].gain) == {"separate", "pooled"}


def test_the_c_example_is_unchanged_and_runs(tmp_path):
    source, program = CHECKOUT / "examples/c/fit.c", tmp_path / "fit"
    assert hashlib.sha256(source.read_text("utf-8").encode()).hexdigest() == C_EXAMPLE_SHA256
    flags = [f"-I{bnp.get_include()}", *(f"-L{folder}" for folder in bnp.get_library_dirs())]
    flags += [f"-l{library}" for library in bnp.get_libraries()]
    subprocess.run(
        ["cc", "-std=c11", "-Wall", "-Werror", source, *flags, "-o", program], check=True
    )
    assert subprocess.check_output([program], text=True).endswith(": correct\n")
