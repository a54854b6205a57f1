PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: run test lint peers pins

run: .venv/.installed
	$(BIN)/python -m erc_jax.main --config=configs/cftrans.py

test: .venv/.test
	$(BIN)/python -m pytest --numprocesses=auto --maxprocesses=4 --dist=loadgroup

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# PyTorch, transformers and ONNX Runtime, for the benchmarks and the tests that compare with them.
peers: .venv/.peers

# Not through .venv/.installed, as the old pins may conflict with what is now asked for.
pins:
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --extra test --extra lint --extra peers --universal --upgrade \
		--python-version $(shell cat .python-version) --no-header --no-annotate --quiet --output-file constraints.txt

.venv/.installed: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

.venv/.%: .venv/.installed
	$(INSTALL) --editable '.[$*]'
	touch $@
