# Each target does its own set-up, given Python 3.11 or later, make and a C compiler.

PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
PIP_INSTALL := $(BIN)/python -m pip install --quiet --no-compile --disable-pip-version-check

PACKAGING := pyproject.toml setup.py
EXTENSION := bnpfast/_core/native.abi3.so
BINDINGS := $(wildcard bnpfast/*.pxd bnpfast/_core/*.pyx bnpfast/_core/*.px[di])
C_FILES := $(sort $(shell find csrc tests/c examples/c -name '*.[ch]'))
C_SOURCES := $(filter %.c,$(C_FILES))

.DELETE_ON_ERROR:
.PHONY: help test test-long calibrate demo bench test-install test-c test-threads fuzz lint format clean
.PHONY: environment libbnpfast install example-c test-aarch64 test-windows build-macos

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "%-14s%s\n", $$1, $$2 }' Makefile

# ---- Python ----

# pip would compile every module of every library. Python compiles and keeps those that it imports.
unexport PYTHONDONTWRITEBYTECODE

# The workers already fill the cores, on which idle BLAS threads would spin.
PYTEST := OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/python -m pytest -q --numprocesses 2

test: $(VENV)/has-test $(EXTENSION) ## Run the Python tests
	$(PYTEST) --dist worksteal

test-long: $(VENV)/has-test $(EXTENSION) ## Run the further cases that `make test` leaves out
	$(PYTEST) --dist worksteal -m long

calibrate: $(VENV)/has-test $(EXTENSION) ## Run the long calibration; CASE=text selects by name
	$(BIN)/python -m tests.calibration.long_run --case "$(CASE)"

demo: $(VENV)/has-all $(EXTENSION) ## Run the paper's simulation study, into demo-output/
	$(BIN)/python -m examples.paper_study

test-install: $(VENV)/has-test ## Install the wheel and the C library, and use them from outside
	$(PYTEST) --dist loadfile tests/packaging

# The build tools stay in the environment, so that rebuilding needs no network. Cython does not
# notice a change in its directives, so its output is dropped.
$(VENV)/has-build-tools: $(PACKAGING)
	@rm -rf build/cython
	@test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	@$(BIN)/python -c 'import tomllib; project = tomllib.load(open("pyproject.toml", "rb")); \
		print(*project["build-system"]["requires"], sep="\n")' > $@
	@$(PIP_INSTALL) --requirement $@

# Installs the checkout with one extra, which also builds the extension.
$(VENV)/has-%: $(VENV)/has-build-tools
	@echo "Installing bnpfast[$*] into $(VENV)"
	@$(PIP_INSTALL) --no-build-isolation --editable '.[$*]'
	@touch $@

environment: $(VENV)/has-build-tools ## Install all that the tests and linters need, in one build
	@$(PIP_INSTALL) --no-build-isolation --editable '.[test,lint]'
	@touch $(VENV)/has-test $(VENV)/has-lint

# Directories count as sources, so that removing a file also rebuilds.
$(EXTENSION): $(shell find csrc) $(BINDINGS) $(PACKAGING) | $(VENV)/has-build-tools
	@rm -f build/temp*/libbnpfast.a # or it would keep the objects of removed files
	$(BIN)/python setup.py -q build_clib build_ext --inplace --force

# ---- Other environments ----

# Each is resolved afresh from pyproject.toml. The extension is abi3, so one build serves them all.
OLDEST_PYTHON ?= 3.11
NEWEST_PYTHON ?= 3.13
.PHONY: test-oldest test-newest

# The arguments are a Python, and further options for `uv pip install`.
define pytest_in_own_environment
$(BIN)/uv venv --quiet --clear --python $(1) build/$@
$(BIN)/uv pip install --quiet --python build/$@ --requirements pyproject.toml $(2)
PYTHONPATH="$(CURDIR)" build/$@/bin/python -m pytest
endef

test-oldest: $(BIN)/uv $(EXTENSION) ## Run the Python tests with the lowest declared versions
	$(call pytest_in_own_environment,$(OLDEST_PYTHON),--extra test --resolution lowest-direct \
		--constraints tests/oldest_constraints.txt) -q $(TESTS)

test-newest: $(BIN)/uv $(EXTENSION) ## Run them with the newest Python and libraries
	$(call pytest_in_own_environment,$(NEWEST_PYTHON),--extra test) -q $(TESTS)

# lifelines holds pandas back, so it stays out of the environment that the tests use.
bench: $(BIN)/uv $(EXTENSION) ## Run the benchmarks
	$(call pytest_in_own_environment,$(BIN)/python,--extra bench) -s --benchmark-disable \
		$(or $(TESTS),benchmarks)

$(BIN)/uv: | $(VENV)/has-build-tools
	@$(PIP_INSTALL) uv

# ---- C tests ----

SANITIZE ?= -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
C_DIALECT := -std=c11 -Icsrc
C_WARNINGS := -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes -Wundef -Wvla -Werror
C_BUILD := build/c/$(notdir $(lastword $(CC)))$(if $(SANITIZE),-sanitized)
C_LEFT_OUT :=
C_OBJECTS := $(patsubst %.c,$(C_BUILD)/%.o,$(filter-out examples/% $(C_LEFT_OUT),$(C_SOURCES)))

test-c: $(C_BUILD)/run-tests$(EXE) ## Run the C tests under sanitizers; ONLY=text selects by name
	$(RUN) $< $(ONLY)

# On some kernels TSan starts only without address randomisation.
test-threads: ## Run the threaded paths under TSan
	@$(MAKE) -s test-c C_BUILD=build/c/threads SANITIZE=-fsanitize=thread CFLAGS=-O1 RENAMES= \
		C_LEFT_OUT="tests/c/fuzz% $(filter-out %/test_threads.c,$(wildcard tests/c/test_*.c))" \
		RUN="setarch -R"

CLANG ?= clang
FUZZ_SECONDS ?= 60
FUZZ_TESTS = $(shell grep -ho '^FUZZ.[a-z_]*' tests/c/fuzz_*.c | cut -c 6- | grep '$(ONLY)')
FUZZ_LIMITS := -max_len=512 -len_control=0 -timeout=60 -malloc_limit_mb=256

# The inputs are choices, not values, so tracing comparisons would only slow the arithmetic.
fuzz: ## Run each fuzz test under clang's libFuzzer for FUZZ_SECONDS; ONLY=text selects by name
	@$(MAKE) -s build/c/fuzz/run-tests C_BUILD=build/c/fuzz CC="$(CLANG)" RENAMES= \
		SANITIZE="$(SANITIZE) -fsanitize=fuzzer -fno-sanitize-coverage=trace-cmp" \
		C_LEFT_OUT="tests/c/main.c tests/c/test_%"
	@for name in $(FUZZ_TESTS); do \
		echo "== $$name" && mkdir -p build/corpus/$$name && \
		ONLY=fuzz_$$name build/c/fuzz/run-tests build/corpus/$$name $(FUZZ_LIMITS) -verbosity=0 \
			-max_total_time=$(FUZZ_SECONDS) -artifact_prefix=build/corpus/$$name- \
			-print_final_stats=1 || exit; \
	done

$(C_BUILD)/run-tests$(EXE): $(C_OBJECTS)
	@$(CC) $(SANITIZE) $(LDFLAGS) $^ -lm -pthread -o $@

$(C_BUILD)/%.o: %.c Makefile
	@mkdir -p $(@D)
	@$(CC) $(C_DIALECT) $(C_WARNINGS) $(SANITIZE) $(RENAMES) -O2 -g1 -ffp-contract=fast $(CFLAGS) \
		-MMD -MP -c $< -o $@

# The tests stand in for the allocator. Unlike --wrap, renaming works with every linker.
$(C_BUILD)/csrc/base/memory.o: RENAMES := -Daligned_alloc=watched_alloc -Dfree=watched_free \
	-include tests/c/watched.h

-include $(C_OBJECTS:.o=.d)

# ---- The C library ----

PREFIX ?= /usr/local
OPTIMISE ?= -O3
PLATFORM := $(shell $(CC) -dumpmachine)
LIBRARY := build/library/$(PLATFORM)
LIBRARY_OBJECTS := $(patsubst %.c,$(LIBRARY)/%.o,$(filter csrc/%,$(C_SOURCES)))
VERSION := $(subst ",,$(lastword $(shell grep 'define BNP_VERSION' csrc/include/bnpfast/version.h)))

# The shared library is named for the minor release, as the next may change the structures.
# Windows has no symbol visibility, so it gets the static library alone.
ifneq (,$(findstring darwin,$(PLATFORM)))
SHARED := libbnpfast.$(basename $(VERSION)).dylib
SHARED_LINK := libbnpfast.dylib
SHARED_FLAGS := -install_name $(PREFIX)/lib/$(SHARED)
export MACOSX_DEPLOYMENT_TARGET ?= 11.0
else ifneq (,$(findstring mingw,$(PLATFORM))$(findstring windows,$(PLATFORM)))
C_DIALECT += -Wa,-muse-unaligned-vector-move # GCC misaligns AVX spills: its bug 54412
else
SHARED := libbnpfast.so.$(basename $(VERSION))
SHARED_LINK := libbnpfast.so
SHARED_FLAGS := -Wl,-soname,$(SHARED) -Wl,--no-undefined
endif
LIBRARIES := $(addprefix $(LIBRARY)/,libbnpfast.a $(SHARED))

libbnpfast: $(LIBRARIES) ## Build the static and shared C libraries, into build/library/

install: $(LIBRARIES) ## Install them, their headers and a pkg-config file under PREFIX
	mkdir -p "$(DESTDIR)$(PREFIX)/lib/pkgconfig"
	cp -R csrc/include "$(DESTDIR)$(PREFIX)"
	install -m 644 $^ "$(DESTDIR)$(PREFIX)/lib"
	$(if $(SHARED),ln -sf $(SHARED) "$(DESTDIR)$(PREFIX)/lib/$(SHARED_LINK)")
	sed -e 's|@PREFIX@|$(PREFIX)|' -e 's|@VERSION@|$(VERSION)|' csrc/bnpfast.pc.in \
		> "$(DESTDIR)$(PREFIX)/lib/pkgconfig/bnpfast.pc"

example-c: $(LIBRARY)/fit ## Build and run examples/c/fit.c
	$(RUN) $<

$(LIBRARY)/fit $(LIBRARY)/fit.exe: examples/c/fit.c $(LIBRARY)/libbnpfast.a
	@$(CC) -std=c11 -Icsrc/include $(CFLAGS) $(LDFLAGS) $^ -lm -pthread -o $@

$(LIBRARY)/libbnpfast.a: $(LIBRARY_OBJECTS)
	@rm -f $@
	@$(AR) rcs $@ $^

$(LIBRARY)/$(or $(SHARED),no-shared-library): $(LIBRARY_OBJECTS)
	@$(CC) -shared $(SHARED_FLAGS) $(LDFLAGS) $^ -lm -pthread -o $@

$(LIBRARY)/%.o: %.c Makefile
	@mkdir -p $(@D)
	@$(CC) $(C_DIALECT) $(OPTIMISE) -ffp-contract=fast -fno-math-errno -fPIC -fvisibility=hidden \
		-DBNP_BUILDING_LIBRARY $(CFLAGS) -MMD -MP -c $< -o $@

-include $(LIBRARY_OBJECTS:.o=.d)

# ---- Other platforms ----

test-aarch64: ## Run the C tests on aarch64; needs gcc-aarch64-linux-gnu and qemu-user
	$(MAKE) test-c CC=aarch64-linux-gnu-gcc SANITIZE= LDFLAGS=-static RUN=qemu-aarch64

# Its isnan and isfinite macros trip a warning, and so does %zu.
MINGW := x86_64-w64-mingw32
test-windows: ## Run the C tests and example for Windows; needs gcc-mingw-w64-x86-64 and wine
	$(MAKE) test-c build/library/$(MINGW)/fit.exe CC=$(MINGW)-gcc AR=$(MINGW)-ar SANITIZE= \
		LDFLAGS=-static CFLAGS="-Wno-float-conversion -Wno-format" RUN=wine EXE=.exe
	wine build/library/$(MINGW)/fit.exe

build-macos: ## Cross-compile the core and its example for macOS; needs zig
	@mkdir -p build
	$(foreach cpu,x86_64 aarch64,zig cc -target $(cpu)-macos.11.0 $(C_DIALECT) -Icsrc/include -O2 \
		$(C_WARNINGS) -Wno-enum-float-conversion $(filter csrc/% examples/%,$(C_SOURCES)) -o build/fit-$(cpu)-macos &&) true

# ---- Style ----

# One target per tool, so that `make --keep-going lint` shows the findings of all.
LINTERS := ruff-check ruff-format cython-lint mypy stubtest clang-format clang-tidy
.PHONY: $(LINTERS)
$(LINTERS): $(VENV)/has-lint

lint: $(LINTERS) ## Check formatting, lint and types

ruff-check:
	$(BIN)/ruff check --quiet

ruff-format:
	$(BIN)/ruff format --check --quiet

cython-lint: # it looks for pycodestyle on the PATH
	PATH="$(BIN):$$PATH" cython-lint $(BINDINGS)

mypy:
	$(BIN)/mypy

stubtest: $(EXTENSION)
	$(BIN)/python -m mypy.stubtest --mypy-config-file pyproject.toml bnpfast._core

clang-format:
	@echo $@
	@$(BIN)/clang-format --dry-run --Werror $(C_FILES)

# Steps per function. The analyser's own 225000 takes six times as long to reach 1% more branches.
ANALYSER_NODES ?= 30000

clang-tidy:
	@echo $@
	@printf '%s\n' $(C_SOURCES) | \
		xargs -P 2 -I {} $(BIN)/clang-tidy --quiet {} -- $(C_DIALECT) -Icsrc/include \
		-fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=$(ANALYSER_NODES)

format: $(VENV)/has-lint ## Reformat the Python and C sources
	$(BIN)/ruff format --quiet
	@$(BIN)/clang-format -i $(C_FILES)

clean: ## Remove what was built, but keep the environment
	rm -rf build dist demo-output bnpfast/_core/*.so bnpfast/_core/include bnpfast/_core/lib
