"""Builds the C core as a static library, and each Cython binding as an abi3 extension."""

from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup


def files(folder: str, pattern: str) -> list[str]:
    return sorted(path.as_posix() for path in Path(folder).rglob(pattern))


# No -march: each instruction set is compiled in its own file and chosen at run time.
FLAGS = ["-std=c11", "-ffp-contract=fast", "-fno-math-errno", "-fvisibility=hidden"]

core = {
    "sources": files("csrc", "*.c"),
    "obj_deps": {"": files("csrc", "*.h")},
    "include_dirs": ["csrc"],
    "cflags": [*FLAGS, "-O3"],
}

bindings = [
    Extension(
        source.removesuffix(".pyx").replace("/", "."),
        sources=[source],
        depends=files("csrc", "*.[ch]"),
        include_dirs=["csrc/include"],
        extra_compile_args=[*FLAGS, "-O1"],
        libraries=["bnpfast", "m", "pthread"],
        define_macros=[("Py_LIMITED_API", "0x030B0000")],
        py_limited_api=True,
    )
    for source in files("bnpfast/_core", "*.pyx")
]

# Left on, these add unused names to a module that its stub would have to list.
directives = {"auto_pickle": False, "autotestdict": False, "language_level": 3}

setup(
    libraries=[("bnpfast", core)],
    ext_modules=cythonize(bindings, build_dir="build/cython", compiler_directives=directives),
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
