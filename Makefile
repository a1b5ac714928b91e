PYTHON ?= python3
STUDY ?= .
BIN := .venv/bin
READY := .venv/.ready
VERBS := status plan fetch pool scrub freeze amend decide sample packets annotate collect adjudicate gate \
	lock detect confirmatory exploratory paper osf release verify reproduce

.NOTPARALLEL:
.PHONY: setup demo test test-fast lint schema bench coverage local-judge pins clean $(VERBS)

setup: $(READY)

$(READY): pyproject.toml requirements.lock
	test -x $(BIN)/uv || { $(PYTHON) -m venv .venv && $(BIN)/pip install --quiet 'uv==0.13.*'; }
	$(BIN)/uv pip install --quiet --python .venv --compile-bytecode -r requirements.lock
	$(BIN)/uv pip install --quiet --python .venv --no-deps --no-build-isolation --editable .
	touch $@

# Flags for a verb go in ARGS: make amend ARGS='--reason "a typo in H2"'
$(VERBS): $(READY)
	@$(BIN)/amv $@ --study "$(STUDY)" $(ARGS)

demo: $(READY)
	@$(BIN)/amv demo $(ARGS)

test: $(READY)
	$(BIN)/pytest --numprocesses auto $(ARGS)

test-fast: $(READY)
	$(BIN)/pytest --numprocesses auto -m "not (slow or browser or sandbox)" $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

bench: $(READY)
	@status=0; for script in scripts/bench_*.py; do $(BIN)/python $$script || status=1; done; exit $$status

coverage: $(READY)
	$(BIN)/python scripts/interval_coverage.py $(ARGS)

local-judge: $(READY)
	$(BIN)/python scripts/local_judge.py $(ARGS)

schema: $(READY)
	$(BIN)/python -c "from agent_monitor_validity.ingest.schema import trace_schema; \
		import json; print(json.dumps(trace_schema(), indent=1))" > docs/trace.schema.json

pins: $(READY)
	$(BIN)/uv pip compile --quiet pyproject.toml --all-extras --group dev --universal \
		--python-version 3.11 --no-header --no-annotate --output-file requirements.lock

# Tool caches only: nothing that a study stored.
clean:
	rm -rf .mypy_cache .ruff_cache .pytest_cache .import_linter_cache .hypothesis dist
