# Needs Python 3.11 or later, Rust and make. Everything else is installed into .venv.
PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv
NATIVE := engine/stg_engine/_native.abi3.so
RUST := Cargo.toml Cargo.lock $(shell find rust protos/stg -name '*.rs' -o -name '*.toml' -o -name '*.proto')
PROFILE ?= quick

.PHONY: build demo cluster-demo test test-lowest torture bench bench-recall lint format generate docs constraints clean

build: $(NATIVE)

$(UV):
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt uv

.venv/installed: pyproject.toml constraints.txt | $(UV)
	$(UV) pip install --quiet --python $(BIN)/python --constraint constraints.txt \
		--requirement pyproject.toml --all-extras --group dev
	touch $@

$(NATIVE): .venv/installed $(RUST)
	VIRTUAL_ENV=$(CURDIR)/.venv PATH="$(CURDIR)/$(BIN):$$PATH" \
		maturin develop --quiet --uv --profile $(PROFILE)
	touch $@

demo: build
	PATH="$(CURDIR)/$(BIN):$$PATH" examples/demo/run.sh

# Needs PostgreSQL and nginx to be installed. It runs servers of its own, on loopback.
cluster-demo: build
	$(BIN)/python -m examples.cluster

# `make test ARGS="-m install"` runs the slow tests of the built wheel.
test: build
	$(BIN)/pytest $(ARGS)

# The long forms of the tests of faults, which print their counts. `ARGS="-k kills"` picks some.
torture: build clients
	$(BIN)/pytest -m torture -s $(ARGS)

# The tests with the oldest release that pyproject.toml allows of each dependency. The project is
# installed by copying what `make build` put into .venv, so nothing is compiled again.
LOWEST := .venv-lowest
test-lowest: build $(LOWEST)/installed
	cp -R .venv/lib/*/site-packages/stg_daemon* $(LOWEST)/lib/*/site-packages
	for script in stg stg-server; do \
		sed 's|/.venv/|/$(LOWEST)/|' $(BIN)/$$script >$(LOWEST)/bin/$$script; \
		chmod +x $(LOWEST)/bin/$$script; \
	done
	$(LOWEST)/bin/pytest $(ARGS)

$(LOWEST)/installed: pyproject.toml | $(UV)
	$(UV) venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(UV) pip compile --quiet --python $(BIN)/python --resolution lowest-direct --all-extras \
		--no-header --no-annotate pyproject.toml --output-file $(LOWEST)/lowest.txt
	$(UV) pip install --quiet --python $(LOWEST)/bin/python --requirement $(LOWEST)/lowest.txt \
		--group dev uv
	touch $@

# `make bench ARGS=--help` lists the parts and sizes. An extension that looks current may have
# another profile, so cargo is always asked.
bench: wasm
	$(MAKE) --no-print-directory --assume-new=Cargo.toml build PROFILE=release
	$(BIN)/python -m benchmarks.speed $(ARGS)

# `make bench-recall ARGS="--sets --living"` runs only those parts.
bench-recall: build
	$(BIN)/python -m benchmarks.recall $(ARGS)

lint: build
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest --mypy-config-file pyproject.toml stg_engine._native
	cargo fmt --check
	cargo clippy --quiet --all-targets -- -D warnings
	$(BIN)/buf lint protos
	$(BIN)/buf format --diff --exit-code protos
	$(BIN)/python scripts/generate.py --check
	$(BIN)/python scripts/generate_asyncio.py --check
	$(BIN)/python scripts/cli_reference.py --check
	$(BIN)/python scripts/api_reference.py --check
	$(BIN)/python scripts/settings_reference.py --check

format: .venv/installed
	$(BIN)/ruff check --fix-only --quiet
	$(BIN)/ruff format --quiet
	cargo fmt
	$(BIN)/buf format --write protos

# After a change to protos/ or to a call of the Python client.
generate: .venv/installed
	$(BIN)/python scripts/generate.py
	$(BIN)/python scripts/generate_asyncio.py

# After a change to a command, a call or a setting.
docs: build
	$(BIN)/python scripts/cli_reference.py
	$(BIN)/python scripts/api_reference.py
	$(BIN)/python scripts/settings_reference.py

# After a change to the dependencies in pyproject.toml.
constraints: | $(UV)
	$(UV) pip compile --quiet --universal --python-version 3.11 --all-extras --group dev \
		--no-header --no-annotate pyproject.toml --output-file constraints.txt

# The rest needs Node.js and Go too, and for WebAssembly `rustup target add wasm32-unknown-unknown`.
.PHONY: generate-all clients wasm lint-clients breaking

clients/node_modules: clients/package-lock.json
	cd clients && npm ci --silent --ignore-scripts
	touch $@

# `generate`, and the TypeScript and Go forms of protos/.
generate-all: generate clients/node_modules
	$(BIN)/python scripts/generate_clients.py

# What the tests of tests/clients run. They skip until it is built.
clients: clients/node_modules wasm
	cd clients/typescript && npm run --silent build
	cd clients/go && go build -o $(CURDIR)/target/clients/ ./examples/tour ./internal/flood

wasm: clients/node_modules
	cd clients/wasm && npm run --silent build

lint-clients: .venv/installed clients
	$(BIN)/python scripts/generate_clients.py --check
	cd clients/typescript && npm run --silent check
	cd clients/go && go vet ./... && ! gofmt -l . | grep .

# Compares the API with that of BASE: where the branch left main, or on main the commit before.
BASE ?= $(shell git merge-base HEAD~1 origin/main 2>/dev/null || git rev-parse HEAD~1)
breaking: .venv/installed
	git archive $(BASE) protos | $(BIN)/buf breaking protos --against=-\#format=tar,subdir=protos

clean:
	rm -rf .venv $(LOWEST) .venv-tools clients/node_modules clients/*/dist target $(NATIVE)
