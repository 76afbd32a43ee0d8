"""Builds the C core as a static library, and each Cython binding as an abi3 extension."""

import shutil
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


def files(folder: str, pattern: str) -> list[str]:
    return sorted(path.as_posix() for path in Path(folder).rglob(pattern))


class BuildWithCore(build_ext):
    """Puts the headers and the static library beside the bindings, for outside extensions."""

    def run(self) -> None:
        super().run()
        folder = Path(self.get_ext_fullpath("bnpfast._core.native")).parent
        built = Path(self.get_finalized_command("build_clib").build_clib)
        shutil.copytree("csrc/include", folder / "include", dirs_exist_ok=True)
        (folder / "lib").mkdir(exist_ok=True)
        shutil.copy(built / "libbnpfast.a", folder / "lib")


# No -march: each instruction set is compiled in its own file and chosen at run time.
FLAGS = ["-std=c11", "-ffp-contract=fast", "-fno-math-errno", "-fvisibility=hidden", "-g0"]

# MSVC has no vector extensions. Linking statically spares users mingw's own DLLs.
ON_WINDOWS = sys.platform == "win32"
COMPILER = {"build": {"compiler": "mingw32"}} if ON_WINDOWS else {}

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
        extra_link_args=["-static"] if ON_WINDOWS else [],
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
    cmdclass={"build_ext": BuildWithCore},
    options={"bdist_wheel": {"py_limited_api": "cp311"}, **COMPILER},
)
