PYTHON ?= python3
BIN := .venv/bin
CPP := $(wildcard cpp/*/*.cpp tests/cpp/*.cpp)
HEADERS := $(wildcard cpp/*/*.h)
# A folder changes when a file is added to it, and the editable install must then be linked anew.
BUILD_INPUTS := $(CPP) $(HEADERS) setup.py pyproject.toml \
	$(shell find data nets engine tools -type d -not -name __pycache__)
INSTALL := $(BIN)/pip install --quiet --no-compile --config-settings editable_mode=strict --editable

.PHONY: play test lint lint-python lint-cpp

play: .venv/.playable
	$(BIN)/kosumi play $(ARGS)

test: .venv/.testable
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: lint-python lint-cpp

lint-python: .venv/.testable
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p kosumi._core -p kosumi.data -p kosumi.nets -p kosumi.engine -p kosumi.tools

# One unit reads pybind11 and the standard headers once.
lint-cpp: .venv/.testable
	$(BIN)/clang-format --dry-run --Werror $(CPP) $(HEADERS)
	printf '#include "%s"\n' $(CPP) | $(CXX) -std=c++20 -Icpp -fsyntax-only -Wall -Wextra -Werror \
		$$($(BIN)/python -m pybind11 --includes | sed 's/-I/-isystem /g') -x c++ -

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.playable: $(BUILD_INPUTS) | $(BIN)/pip
	$(INSTALL) .
	touch $@

.venv/.testable: $(BUILD_INPUTS) | $(BIN)/pip
	$(INSTALL) '.[dev]'
	touch $@ .venv/.playable
