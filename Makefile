# Each target does its own set-up, given Python 3.11 or later, make and a C compiler.

PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
PIP_INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

PACKAGING := pyproject.toml setup.py
EXTENSION := bnpfast/_core/native.abi3.so
BINDINGS := $(wildcard bnpfast/_core/*.pyx bnpfast/_core/*.pxd)
C_FILES := $(sort $(shell find csrc tests/c -name '*.[ch]'))
C_SOURCES := $(filter %.c,$(C_FILES))

.DELETE_ON_ERROR:
.PHONY: help test demo bench test-install test-c lint format clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-14s%s\n", $$1, $$2 }' Makefile

# ---- Python ----

test: $(VENV)/has-test $(EXTENSION) ## Run the Python tests
	$(BIN)/python -m pytest -q --numprocesses 2 --dist worksteal

demo: $(VENV)/has-all $(EXTENSION) ## Run the paper's simulation study, into demo-output/
	$(BIN)/python -m examples.paper_study

bench: $(VENV)/has-bench $(EXTENSION) ## Run the benchmarks
	$(BIN)/python -m pytest benchmarks -s --benchmark-disable

test-install: $(VENV)/has-test ## Install a wheel, an sdist and a git URL, and run the README
	$(BIN)/python -m pytest -q tests/packaging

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

# Directories count as sources, so that removing a file also rebuilds.
$(EXTENSION): $(shell find csrc) $(BINDINGS) $(PACKAGING) | $(VENV)/has-build-tools
	$(BIN)/python setup.py -q build_clib build_ext --inplace --force

# ---- C ----

# To cross-test: make test-c CC=aarch64-linux-gnu-gcc SANITIZE= LDFLAGS=-static RUN=qemu-aarch64
SANITIZE ?= -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
C_DIALECT := -std=c11 -Icsrc
C_WARNINGS := -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes -Wundef -Wvla -Werror
C_BUILD := build/c/$(notdir $(lastword $(CC)))$(if $(SANITIZE),-sanitized)
C_OBJECTS := $(C_SOURCES:%.c=$(C_BUILD)/%.o)

test-c: $(C_BUILD)/run-tests ## Run the C tests under sanitizers; ONLY=text selects by name
	$(RUN) $< $(ONLY)

$(C_BUILD)/run-tests: $(C_OBJECTS)
	@$(CC) $(SANITIZE) $(LDFLAGS) $^ -lm -pthread -o $@

$(C_BUILD)/%.o: %.c Makefile
	@mkdir -p $(@D)
	@$(CC) $(C_DIALECT) $(C_WARNINGS) $(SANITIZE) $(RENAMES) -O2 -g -ffp-contract=fast $(CFLAGS) \
		-MMD -MP -c $< -o $@

# The tests stand in for the allocator. Unlike --wrap, renaming works with every linker.
$(C_BUILD)/csrc/base/memory.o: RENAMES := -Daligned_alloc=watched_alloc -Dfree=watched_free

-include $(C_OBJECTS:.o=.d)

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
	$(BIN)/python -m mypy.stubtest bnpfast._core

clang-format:
	@echo $@
	@$(BIN)/clang-format --dry-run --Werror $(C_FILES)

clang-tidy:
	@echo $@
	@printf '%s\n' $(C_SOURCES) | \
		xargs -P 2 -I {} $(BIN)/clang-tidy --quiet {} -- $(C_DIALECT) -fno-caret-diagnostics

format: $(VENV)/has-lint ## Reformat the Python and C sources
	$(BIN)/ruff format --quiet
	@$(BIN)/clang-format -i $(C_FILES)

clean: ## Remove what was built, but keep the environment
	rm -rf build dist demo-output bnpfast/_core/*.so
