PYTHON ?= python3
# Or each process that a test starts would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-all test-postgresql lint snapshots docs docs-output benchmark

demo: .venv-demo/ready
	@mkdir -p build
	@.venv-demo/bin/scoresql demo --report build/report.html
	@printf '\nEach of those is one SQL statement. This is AUC for PostgreSQL, as a DBA gets it:\n\n'
	@.venv-demo/bin/scoresql auc tumours --label malignant --score p_malignant --sql postgresql
	@printf '\nLast, diagnose looks at made-up scores of three models, and names what broke in one:\n\n'
	@cd build && ../.venv-demo/bin/python ../examples/make_predictions.py
	@.venv-demo/bin/scoresql diagnose build/predictions.csv --label defaulted --score p --by model \
		--period scored_on --features income,channel --where "model <> 'cards'" --as-of 2026-03-29 \
		--out build/fleet.html || [ $$? -eq 3 ]

test: .venv-test/ready
	.venv-test/bin/pytest -n auto --dist worksteal -m "not slow" --examples 8 $(ARGS)

test-all: .venv-test/ready-all .venv-dbt/ready
	.venv-test/bin/pytest -n auto --dist worksteal -m "not slow" $(ARGS)
	.venv-test/bin/pytest -n auto --dist loadgroup -m "slow and not h2" $(ARGS)
	.venv-test/bin/pytest -n auto -m h2 $(ARGS)

# The metrics on another release of PostgreSQL, from conda-forge: make test-postgresql RELEASE=12
test-postgresql: .venv-test/ready
	[ -d .venv-postgresql$(RELEASE) ] || micromamba create --quiet --yes \
		--prefix "$(CURDIR)/.venv-postgresql$(RELEASE)" -c conda-forge postgresql=$(RELEASE) tzdata
	PATH="$(CURDIR)/.venv-postgresql$(RELEASE)/bin:$$PATH" .venv-test/bin/pytest -n auto -m "not slow" \
		-k "pg or procedure" tests/metrics tests/run/test_plans.py tests/api/test_selftest.py tests/cli/test_procedure.py $(ARGS)

lint: .venv-test/ready
	.venv-test/bin/ruff check .
	.venv-test/bin/ruff format --check .
	.venv-test/bin/mypy
	.venv-test/bin/lint-imports --no-cache

snapshots: .venv-test/ready
	.venv-test/bin/python -m tests.support.snapshots

docs: .venv-test/ready-all
	.venv-test/bin/sphinx-build -q -W -b html docs build/docs

docs-output: .venv-test/ready
	.venv-test/bin/python -m tests.support.reference
	.venv-test/bin/python -m tests.support.manual

benchmark: .venv-benchmark/ready
	.venv-benchmark/bin/python -m benchmarks $(ARGS)

EXTRAS_test = [test]
EXTRAS_benchmark = [benchmark]
INSTALL = pip install --quiet --disable-pip-version-check --editable

.venv-%/ready: pyproject.toml
	$(PYTHON) -m venv .venv-$*
	.venv-$*/bin/$(INSTALL) '.$(EXTRAS_$*)'
	touch $@

.venv-test/ready-all: .venv-test/ready
	.venv-test/bin/$(INSTALL) '.[test-all]'
	touch $@

# Its pins clash with those of other tools. Later releases download a program as they install.
.venv-dbt/ready:
	$(PYTHON) -m venv .venv-dbt
	.venv-dbt/bin/pip install --quiet --disable-pip-version-check 'dbt-core>=1.9,<1.11' dbt-postgres
	touch $@
