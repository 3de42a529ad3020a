PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --no-build-isolation --editable

.PHONY: build demo test lint validate reference parity packages macos-check fuzz sanitize bench performance example-llm round-trip

# The build tools live in .venv: an isolated build would compile everything again for each extra.
.venv/ready:
	@echo "Setting up .venv and compiling the kernels, which takes a few minutes."
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --upgrade setuptools Cython numpy
	$(INSTALL) .
	@touch $@

# One stamp for each extra in pyproject.toml.
.PRECIOUS: .venv/with-%
.venv/with-%: pyproject.toml | .venv/ready
	$(INSTALL) ".[$*]"
	@touch $@

build: .venv/ready
	$(BIN)/python setup.py --quiet build_ext --inplace

demo: build
	$(BIN)/python examples/demo.py

test: build .venv/with-test
	$(BIN)/pytest --quiet

lint: .venv/with-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	PATH="$(BIN):$$PATH" cython-lint $$(find pyx -name '*.p[xy][dix]')
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

validate: build
	$(BIN)/graphop validate specs examples

# The tests fail when these are stale.
reference: build
	$(BIN)/graphop docs -o docs/ops.md
	$(BIN)/graphop stubs -o graphop/ops.pyi

parity: build .venv/with-test .venv/with-parity
	$(BIN)/pytest --quiet tests/parity/*.py

packages: .venv/with-test
	$(BIN)/python tests/check_packages.py

macos-check: build .venv/with-macos-check
	PYTHONPATH=. $(BIN)/python tests/check_macos.py

fuzz: build .venv/with-fuzz
	PYTHONPATH=tests $(BIN)/python -m fuzz $(ARGS)

# The kernel tests, on a build of their own. Python leaks by design, and a test may ask for more memory than there is.
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
sanitize: .venv/with-test
	GRAPHOP_CFLAGS="-O1 -g1 $(SANITIZERS)" LDFLAGS="$(SANITIZERS)" \
		$(BIN)/python setup.py --quiet build --build-base build/sanitize --build-lib build/sanitize/lib
	LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
		ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1 \
		$(BIN)/pytest --quiet --capture=sys -o "pythonpath=build/sanitize/lib tests ." $(ARGS) \
		tests/test_kernels.py tests/kernels tests/safety/test_any_call.py tests/safety/test_arrays.py \
		tests/safety/test_changing_inputs.py tests/graph

bench: build .venv/with-bench
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks $(ARGS)

performance: build .venv/with-bench
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks.publish $(ARGS)

example-llm: build .venv/with-llm
	$(BIN)/python examples/generate_text.py $(ARGS)

round-trip: build
	$(BIN)/python -m graphop.tools.regop.round_trip $(HEADERS)
