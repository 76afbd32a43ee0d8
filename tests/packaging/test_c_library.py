"""The C library installs with no Python, and is a polite guest in another program."""

import re
import shlex
import sys

import pytest

from tests.packaging.commands import CHECKOUT, run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads ELF symbols")

STRICT = ["-Wall", "-Wextra", "-Wconversion", "-pedantic-errors", "-Werror"]
HEADERS = sorted((CHECKOUT / "csrc/include").rglob("*.h"))

# All that the library may call outside the C maths library. None prints, exits or aborts.
HARMLESS = re.compile(
    r"aligned_alloc|free|qsort|mem(cpy|move|set|cmp|chr)|bcmp|str(cmp|len)|pthread_(create|join)"
    # Added by the compiler. Hardening checks fail only once memory has been corrupted.
    r"|_GLOBAL_OFFSET_TABLE_|__cpu_\w+|__aarch64_\w+|__popcountdi2|__stack_chk_\w+|__mem\w+_chk"
)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("make", "install", f"PREFIX={folder}", "PYTHON=false", cwd=CHECKOUT)
    return folder


def flags(prefix, *options):
    found = run("pkg-config", *options, "bnpfast", PKG_CONFIG_PATH=prefix / "lib/pkgconfig")
    return shlex.split(found)


def symbols(path, *options):
    """Pairs of a name, without its version, and a kind."""
    lines = map(str.split, run("nm", "--portability", *options, path).splitlines())
    return {(line[0].partition("@")[0], line[1]) for line in lines if len(line) > 1}


def names(path, *options):
    return {name for name, _ in symbols(path, *options)}


def public_functions():
    text = "".join(header.read_text("utf-8") for header in HEADERS)
    return set(re.findall(r"\b(bnp_\w+)\(", re.sub(r"/\*.*?\*/", "", text, flags=re.S)))


def forbidden_calls(archive):
    maths = names(run("cc", "-print-file-name=libm.so.6").strip(), "--dynamic", "--defined-only")
    outside = names(archive, "--undefined-only") - names(archive, "--defined-only")
    return {name for name in outside - maths if not HARMLESS.fullmatch(name)}


def test_shared_library_exports_the_public_functions_and_nothing_else(prefix):
    exported = names(prefix / "lib/libbnpfast.so", "--dynamic", "--defined-only")
    assert "bnp_chain_create" in exported
    assert exported == public_functions()


def test_static_library_keeps_to_its_prefix(prefix):
    defined = names(prefix / "lib/libbnpfast.a", "--extern-only", "--defined-only")
    assert {name[:4] for name in defined} == {"bnp_"}


def test_library_calls_nothing_that_prints_exits_or_aborts(prefix):
    assert forbidden_calls(prefix / "lib/libbnpfast.a") == set()


def test_such_calls_would_be_noticed(tmp_path):
    (tmp_path / "rude.c").write_text(
        "#include <assert.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
        'void rude(int x) { assert(x); puts("x"); x > 1 ? exit(1) : abort(); }'
    )
    run("cc", "-c", "rude.c", cwd=tmp_path)
    assert forbidden_calls(tmp_path / "rude.o") == {"__assert_fail", "puts", "exit", "abort"}


def test_library_has_no_mutable_globals(prefix):
    table = run("objdump", "--syms", prefix / "lib/libbnpfast.a")
    sections = set(re.findall(r" O (\S+)", table))
    assert sections
    assert all(section.startswith((".rodata", ".data.rel.ro")) for section in sections)


@pytest.mark.parametrize("is_static", [False, True], ids=["shared", "static"])
def test_example_fits_a_model(prefix, is_static, tmp_path):
    static = ["--static"] * is_static
    linking = [*static, *flags(prefix, *static, "--cflags", "--libs"), "-lm"]
    run("cc", "-std=c11", *STRICT, CHECKOUT / "examples/c/fit.c", *linking, cwd=tmp_path)
    assert ("bnp_chain_create" in names(tmp_path / "a.out", "--defined-only")) == is_static
    (version,) = flags(prefix, "--modversion")
    output = run(tmp_path / "a.out", LD_LIBRARY_PATH=prefix / "lib")
    assert output.endswith(f"bnpfast {version}: correct\n")


@pytest.mark.parametrize(("language", "standard"), [("c", "c11"), ("c++", "c++11")])
def test_each_header_compiles_alone(language, standard):
    assert len(HEADERS) > 1
    run("cc", "-x", language, f"-std={standard}", *STRICT, "-fsyntax-only", *HEADERS)


def test_every_function_links_from_cpp(prefix, tmp_path):
    """One that was declared outside `extern "C"` would be looked for under another name."""
    addresses = ", ".join(f"reinterpret_cast<void *>({name})" for name in public_functions())
    source = f"#include <bnpfast.h>\nvoid *all[] = {{{addresses}}};\nint main() {{}}\n"
    (tmp_path / "main.cpp").write_text(source)
    run("c++", *STRICT, "main.cpp", *flags(prefix, "--cflags", "--libs"), cwd=tmp_path)
    assert public_functions() <= names(tmp_path / "a.out", "--undefined-only")
