# Each target does its own set-up. On Debian and Ubuntu that includes installing packages.
PREFIX ?= /usr/local
PYTHON ?= python3
BUILD := build/release
VENV := .venv
JOBS := $(shell nproc)

.PHONY: build demo servers test sanitized prove install clean

build:
	@.ci/install build
	cmake -S . -B $(BUILD) -G Ninja -DGRAVEL_TESTS=OFF -DGRAVEL_PYTHON=OFF --log-level=WARNING
	ninja -C $(BUILD) -j$(JOBS)

demo: build
	rm -rf build/demo
	$(BUILD)/gravel demo build/demo

servers:
	@.ci/servers

test: $(VENV)/test-ready $(VENV)/graphar/ready servers
	cmake -S . -B $(BUILD) -G Ninja -DGRAVEL_TESTS=ON -DGRAVEL_PYTHON=ON --log-level=WARNING \
	    -DPython_EXECUTABLE=$(CURDIR)/$(VENV)/bin/python
	ninja -C $(BUILD) -j$(JOBS)
	ctest --test-dir $(BUILD) -j$(JOBS) --output-on-failure
	PYTHONPATH=$(CURDIR)/$(BUILD)/python $(VENV)/bin/python -m pytest -q -n $(JOBS) --dist loadgroup $(PYTEST_FLAGS)

sanitized: $(VENV)/test-ready
	@.ci/install build test sanitizers
	CC=clang CXX=clang++ cmake -S . -B build/sanitize -G Ninja -DCMAKE_BUILD_TYPE=Sanitize --log-level=WARNING \
	    -DPython_EXECUTABLE=$(CURDIR)/$(VENV)/bin/python
	ninja -C build/sanitize -j$(JOBS)
	cmake -S . -B build/races -G Ninja -DCMAKE_BUILD_TYPE=Races -DGRAVEL_PYTHON=OFF --log-level=WARNING
	ninja -C build/races -j$(JOBS) concurrency_test storage_sharing_test

prove: test sanitized
	.ci/prove

install: build
	cmake --install $(BUILD) --prefix $(PREFIX)

clean:
	rm -rf build dist $(VENV)

# A virtual environment with one of pyproject.toml's dependency groups.
$(VENV)/%-ready: pyproject.toml .ci/packages.txt
	@.ci/install build test
	test -d $(VENV) || $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install -q 'pip>=25.1'
	$(VENV)/bin/python -m pip install -q --group $*
	touch $@

# One for a peer whose requirements clash with the tests' own, with the group of its name.
$(VENV)/%/ready: $(VENV)/test-ready
	$(PYTHON) -m venv $(@D)
	$(VENV)/bin/python -m pip --python $(@D)/bin/python install -q --group $*
	touch $@
