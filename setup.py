"""Builds the C core as a static library, and each Cython binding as an abi3 extension."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ON_WINDOWS = sys.platform == "win32"
ABI3 = not sysconfig.get_config_var("Py_GIL_DISABLED")  # free-threaded Python has no limited API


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

    def get_libraries(self, ext: Extension) -> list[str]:
        """Under mingw, setuptools would tie an abi3 module to this one Python's DLL."""
        return [*ext.libraries, "python3"] if ON_WINDOWS and ABI3 else super().get_libraries(ext)


# No -march: each instruction set is compiled in its own file and chosen at run time.
FLAGS = ["-std=c11", "-ffp-contract=fast", "-fno-math-errno", "-fvisibility=hidden", "-g0"]

# MSVC has no vector extensions. Linking statically spares users mingw's own DLLs.
COMPILER = {"build": {"compiler": "mingw32"}} if ON_WINDOWS else {}
if ON_WINDOWS:
    FLAGS.append("-Wa,-muse-unaligned-vector-move")  # GCC misaligns AVX spills: its bug 54412
if sys.platform == "darwin":
    os.environ.setdefault("MACOSX_DEPLOYMENT_TARGET", "11.0")  # for aligned_alloc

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
        define_macros=[("Py_LIMITED_API", "0x030B0000")] if ABI3 else [],
        py_limited_api=ABI3,
    )
    for source in files("bnpfast/_core", "*.pyx")
]

# Left on, these add unused names to a module that its stub would have to list.
directives = {"auto_pickle": False, "autotestdict": False, "language_level": 3}

setup(
    libraries=[("bnpfast", core)],
    ext_modules=cythonize(bindings, build_dir="build/cython", compiler_directives=directives),
    cmdclass={"build_ext": BuildWithCore},
    options={"bdist_wheel": {"py_limited_api": ABI3 and "cp311"}, **COMPILER},
)
