PYTHON ?= python3
BIN := .venv/bin
export PATH := $(PATH):$(HOME)/.cargo/bin
RUST := $(shell find core/rust -name target -prune -o -type f -print)

.PHONY: install demo test lint

install: .venv/installed

demo: install
	$(BIN)/widefold run workflows/bladder.toml

test: .venv/tools
	cargo test --quiet --release --manifest-path core/rust/Cargo.toml -p widefold-bookkeeping
	$(BIN)/pytest -q -n auto

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	cargo fmt --manifest-path core/rust/Cargo.toml --all --check
	PYO3_PYTHON=$(CURDIR)/$(BIN)/python cargo clippy --quiet --manifest-path core/rust/Cargo.toml --all-targets -- -D warnings

.venv/installed: pyproject.toml $(RUST)
	@command -v cargo >/dev/null || { echo "Rust is needed: install it from https://rustup.rs, then run make again."; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

# What only the tests and the linters need.
.venv/tools: .venv/installed
	$(BIN)/python -m pip install --quiet --upgrade "pip>=25.1"
	$(BIN)/python -m pip install --quiet --group dev
	touch $@
