# Needs Python 3.11 or newer, git and make. Each target builds .venv first, if it has to.
PYTHON ?= python3
VENV := .venv
RUN := PATH="$(CURDIR)/$(VENV)/bin:$$PATH"
# In this order the short files come last, so that the workers end together.
PYTEST := pytest -q -n auto --dist loadfile --no-loadscope-reorder --nbval-lax --doctest-modules \
	tests notebooks/*.ipynb src/featsift

.PHONY: repro test lab bench bounds lowest install lock

repro: install .git  ## run every study of params.yaml, and render its notebook
	$(RUN) dvc repro

test: install  ## style, types, layers, tests and notebooks; no network
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports
	$(RUN) $(PYTEST)

# Checked code needs a cache of its own, or numba would load the unchecked code.
bounds: install  ## the estimators' tests again, with every index in the kernels checked
	$(RUN) NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=.bounds_cache pytest -q -n auto --dist loadfile tests/core

lowest:  ## the tests and notebooks at the lowest versions that pyproject.toml allows; needs uv
	uv venv --quiet --clear --python 3.11 .venv-lowest
	uv pip install --quiet --python .venv-lowest --resolution lowest-direct -e '.[pipeline,dask,test]'
	PATH="$(CURDIR)/.venv-lowest/bin:$$PATH" $(PYTEST)

lab: install  ## open the notebooks
	$(RUN) jupyter lab notebooks

bench: install  ## time featsift beside its rivals
	$(RUN) python -m benchmarks

install: $(VENV)/compiled  ## build .venv, and compile the kernels

$(VENV)/compiled: $(VENV)/installed $(wildcard src/featsift/kernels/*.py src/featsift/kernels/*/*.py)
	$(RUN) featsift compile
	touch $@

$(VENV)/installed: requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed: make PYTHON=...")'
	test -x $(VENV)/bin/python || $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check --no-deps -r requirements.lock -e .
	touch $@

# DVC works only in a git repository, which a downloaded archive is not.
.git:
	git init --quiet

# On Python 3.11, the newest anndata would hold pandas back at version 2.
lock:  ## pin the newest versions that pyproject.toml allows; needs uv
	echo 'pandas>=3.1' | uv pip compile -c - --quiet --universal --python-version 3.11 --all-extras --no-annotate --no-header pyproject.toml -o requirements.lock
