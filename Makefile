PYTHON ?= $(firstword $(foreach name,python3 python3.14 python3.13 python3.12 python3.11,\
	$(shell $(name) -c 'import sys; sys.version_info >= (3, 11) and print("$(name)")' 2>/dev/null)))
BIN := .venv/bin
NPM_INSTALL := npm install --no-package-lock --no-audit --no-fund

.PHONY: run demo test test-hosts test-package lint lint-workflows dist snapshots surface docs bench clean

run: .venv/.runtime  ## Open the dashboard on every workspace
	@$(BIN)/orrery-tui --all $(ARGS)

demo: .venv/.runtime  ## Open the dashboard on a recorded story
	@$(BIN)/orrery-tui --demo

test: .venv/.dev  ## Run the tests, with the real Codex and Claude Code
	$(BIN)/pytest -q -n auto --maxprocesses 4 $(ARGS)

test-hosts: .venv/.dev tests/real_hosts/node_modules  ## Run the real Copilot CLI and Gemini CLI; needs Node.js 20
	$(BIN)/pytest -q -n auto --maxprocesses 4 -m npm_host $(ARGS)

test-package: dist  ## Install the wheel, and the last commit, in clean environments, and use them
	$(BIN)/pytest -q -m package tests/package $(ARGS)

dist: .venv/.dev  ## Build the wheel and the source archive, with a bill of materials and checksums
	rm -rf build dist
	$(BIN)/python -m build --quiet
	$(BIN)/python -m venv --without-pip build/installed
	$(BIN)/pip --python build/installed/bin/python install --quiet --no-compile dist/*.whl
	$(BIN)/cyclonedx-py environment build/installed --output-reproducible --output-file dist/orrery.cdx.json
	rm -rf build
	cd dist && shasum -a 256 orrery* > SHA256SUMS

lint-workflows:  ## Needs actionlint
	actionlint

lint: .venv/.dev  ## Check style, types and layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

snapshots: .venv/.dev  ## Redraw the screen snapshots
	$(BIN)/pytest -q tests/tui -k snapshots --snapshot-update

surface: .venv/.dev  ## Publish a change to the tools, role texts or skills. Every user must then approve it
	$(BIN)/python -m tests.mcp.baseline

docs: .venv/.dev  ## Rewrite the generated parts of the manual, and the screenshot
	$(BIN)/python -m tests.manual

bench: .venv/.dev tests/benchmarks/node_modules  ## Time Orrery beside its peers; needs Linux, Node.js, jq and GNU time
	$(BIN)/python -m tests.benchmarks $(ARGS)

clean:
	rm -rf .venv .bench build dist tests/*/node_modules

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Orrery needs Python 3.11 or newer. Install it, or name it: make PYTHON=..."; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@ .venv/.runtime

tests/%/node_modules: tests/%/package.json
	cd $(@D) && $(NPM_INSTALL)
	@touch $@
