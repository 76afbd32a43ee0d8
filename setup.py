"""Builds the C core and its Cython bindings as one abi3 extension."""

from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup


def files(pattern: str) -> list[str]:
    return sorted(path.as_posix() for path in Path("csrc").rglob(pattern))


native = Extension(
    "bnpfast._core.native",
    sources=["bnpfast/_core/native.pyx", *files("*.c")],
    depends=files("*.h"),
    include_dirs=["csrc"],
    # No -march: each instruction set is compiled in its own file and chosen at run time.
    extra_compile_args=[
        "-std=c11",
        "-O3",
        "-ffp-contract=fast",
        "-fno-math-errno",
        "-fvisibility=hidden",
    ],
    libraries=["m"],
    define_macros=[("Py_LIMITED_API", "0x030B0000")],
    py_limited_api=True,
)

# Left on, these add unused names to the module that its stub would have to list.
directives = {"auto_pickle": False, "autotestdict": False}

setup(
    ext_modules=cythonize([native], build_dir="build/cython", compiler_directives=directives),
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
