"""What C and Cython are given agrees with what Python is given."""

import json
import re
import subprocess
import tomllib
from pathlib import Path

import numpy as np
import pytest

import bnpfast as bnp
from bnpfast._core import native
from bnpfast.model.sharing import SCALES
from tests.unit.fits import CHECKOUT, short_fit


@pytest.fixture(scope="module")
def defaults_in_c(tmp_path_factory):
    program = tmp_path_factory.mktemp("c") / "print_defaults"
    flags = [f"-I{bnp.get_include()}", *(f"-L{folder}" for folder in bnp.get_library_dirs())]
    flags += [f"-l{library}" for library in bnp.get_libraries()]
    source = Path(__file__).with_name("print_defaults.c")
    subprocess.run(["cc", source, *flags, "-o", program], check=True)

    def run(column, family="gaussian", dimension=1, sharing="urns"):
        numbers = [native.KERNEL_FAMILIES[family], dimension, *map(float, column)]
        return json.loads(subprocess.check_output([program, sharing, *map(str, numbers)]))

    return run


@pytest.mark.parametrize(
    ("kernel", "shape"),
    [
        (bnp.Gaussian(), (10, 1)),
        (bnp.Gaussian(), (300, 1)),
        (bnp.MultivariateGaussian(), (50, 2)),
        (bnp.MultivariateGaussian(), (90, 7)),
        (bnp.DiagonalGaussian(), (50, 3)),
    ],
)
@pytest.mark.parametrize("n_groups", [1, 2])
def test_default_models_are_the_same(defaults_in_c, kernel, shape, n_groups):
    y = np.random.default_rng(0).normal(size=shape)
    groups = np.arange(len(y)) % n_groups
    problem = short_fit(y, groups, model=bnp.Mixture(kernel=kernel), warmup=0, draws=1)._problem
    found = defaults_in_c(y[:, 0], problem.family, shape[1], problem.sharing)
    if n_groups == 1:
        own = [problem.process["z"]]
    else:
        own = [problem.process["mass"], *(problem.hierarchy[name]["parameter"] for name in SCALES)]
    expected = [problem.process["sigma"], *own, *problem.base]
    assert found["family"] == problem.process["family"]
    assert found["parameters"] == [pytest.approx(p, rel=1e-12, abs=0) for p in expected]


@pytest.mark.parametrize(
    "y",
    [
        *(np.random.default_rng(n).standard_cauchy(n) for n in (1, 2, 3, 4, 9, 10, 25, 500)),
        [0, 0, 0],
        [-3, -3],
        [5] * 40 + [1, 4.5, 7, 20],
        [5] * 40 + [-30, 1, 6],
    ],
)
def test_scalings_are_the_same(defaults_in_c, y):
    model = bnp.Mixture(support=(None, None))  # as C infers no masses
    scaling = short_fit(y, model=model, resolution=0, warmup=0, draws=1)._problem.scaling
    found = defaults_in_c(y)
    expected = scaling.centre, scaling.spread, scaling.standardise(y[0])
    assert (found["centre"], found["spread"], found["first"]) == pytest.approx(expected, rel=1e-12)


def test_versions_are_the_same(defaults_in_c):
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text("utf-8"))["project"]
    assert defaults_in_c([1])["version"] == bnp.__version__ == project["version"]


def names_in(paths):
    text = "".join(path.read_text("utf-8") for path in paths)
    return set(re.findall(r"\b(?:bnp|BNP)_\w+", re.sub(r"/\*.*?\*/", "", text, flags=re.S)))


def test_cython_can_name_everything_in_the_headers():
    package = CHECKOUT / "bnpfast"
    modules = re.findall(r"_core\.(\w+) cimport \*", (package / "capi.pxd").read_text("utf-8"))
    declared = names_in(package / "_core" / f"{module}.pxd" for module in modules)
    assert declared == names_in((CHECKOUT / "csrc/include/bnpfast").glob("*.h"))
