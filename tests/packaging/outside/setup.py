from Cython.Build import cythonize
from setuptools import Extension, setup

import bnpfast as bnp

extension = Extension(
    "counting",
    ["counting.pyx"],
    include_dirs=[bnp.get_include()],
    library_dirs=bnp.get_library_dirs(),
    libraries=bnp.get_libraries(),
)
setup(ext_modules=cythonize(extension, language_level=3))
