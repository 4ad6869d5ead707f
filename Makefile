PYTHON ?= python3

.PHONY: demo test lint benchmark

demo: .venv-demo/ready
	mkdir -p build
	.venv-demo/bin/scoresql demo --report build/report.html

test: .venv-test/ready
	.venv-test/bin/pytest -n auto $(ARGS)

lint: .venv-test/ready
	.venv-test/bin/ruff check .
	.venv-test/bin/ruff format --check .
	.venv-test/bin/mypy

benchmark: .venv-benchmark/ready
	.venv-benchmark/bin/python -m benchmarks $(ARGS)

EXTRAS_test = [test]
EXTRAS_benchmark = [benchmark]

.venv-%/ready: pyproject.toml
	$(PYTHON) -m venv .venv-$*
	.venv-$*/bin/pip install --quiet --disable-pip-version-check --editable '.$(EXTRAS_$*)'
	touch $@
