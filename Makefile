# A short front to CMake. Every target first installs the packages that it lacks.

PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
MAKEFLAGS += --no-print-directory

# scripts/setup puts a newer compiler or CMake here, if the machine's are too old.
export PATH := $(CURDIR)/build/tools/bin:$(PATH)

VENV := build/venv
BIN := $(VENV)/bin
C_FILES = $(shell find include src io apps cli python tests bench examples -name '*.[ch]')
WERROR := -DCMAKE_COMPILE_WARNING_AS_ERROR=ON
CLANG := -DCMAKE_C_COMPILER=clang-22
STRICT := -DMARKOVIA_TESTS=ON $(WERROR)
WITH_PYTHON := -DMARKOVIA_PYTHON=ON -DPython_EXECUTABLE=$(CURDIR)/$(BIN)/python

# $(call compile,FOLDER,CMAKE OPTIONS)
compile = cmake -S . -B $(1) --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF $(2) >/dev/null \
	&& cmake --build $(1) --parallel $(JOBS)
ctest = (cd $(1) && ctest --parallel $(JOBS) --output-on-failure --no-tests=error $(2))

.PHONY: all demo install packages test sanitize fuzz portable lint format bench bench-features bench-roads bench-genes bench-profiles bench-speech clean strict
.NOTPARALLEL:

all:
	@scripts/setup build
	@echo "Building build/markovia"
	@$(call compile,build)

demo: all
	@printf '\nThe yearly flow of the Nile at Aswan, 1871 to 1970. Did something change, and when?\n\n'
	build/markovia fit examples/nile.csv --column volume --states 2 --plot -o build/nile.json

install: all
	cmake --install build --prefix "$(patsubst ~/%,$(HOME)/%,$(PREFIX))"

packages: all $(VENV)/ready
	cpack --config build/CPackConfig.cmake -B build/packages
	CC="$${CC:-cc}" $(BIN)/python -m build --outdir build/packages

$(VENV)/ready: requirements-dev.txt
	@scripts/setup build packages
	python3 -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

strict: $(VENV)/ready
	@scripts/setup build packages test
	@$(call compile,build,$(STRICT) $(WITH_PYTHON))

test: strict
	@$(call ctest,build)
	$(BIN)/pytest -n $(JOBS) $(NOT_FOR_PACKAGES)

# A kernel that the machine cannot run gains nothing from a sanitizer. The kernels and tests that TSan leaves out are
# slow under it, and run threads in no way that the others do not.
ADDRESS := -DMARKOVIA_SANITIZE=address,undefined
CHECKED_WIDEST = $(if $(shell grep -sw avx512vl /proc/cpuinfo),avx512,avx2)
NOT_FOR_THREADS = allocations|stream

# Every kernel has one source, so a quick run checks one build of it, and leaves out the slowest tests.
ifdef QUICK
CHECKED_WIDEST = baseline
NOT_FOR_ADDRESS = --exclude-regex 'allocations|stream'
NOT_FOR_THREADS = allocations|stream|fit|ladder|large
NOT_FOR_COMMAND = $(foreach name,cases docs manual against_peers pictures,--ignore tests/command/test_$(name).py) \
	-k 'not (32_million or killed_fit or larger_than_memory or whole_file and not interleaved)'
NOT_FOR_PACKAGES = -k 'not from_the_sdist and not from_a_git_url'
endif

sanitize: strict
	@$(call compile,build/address,$(STRICT) -DCMAKE_BUILD_TYPE=Checked $(ADDRESS) -DMARKOVIA_WIDEST=$(CHECKED_WIDEST))
	@$(call ctest,build/address,$(NOT_FOR_ADDRESS))
	MARKOVIA=build/address/markovia $(BIN)/pytest -n $(JOBS) tests/command $(NOT_FOR_COMMAND)
	@$(call compile,build/thread,$(STRICT) -DCMAKE_BUILD_TYPE=Checked -DMARKOVIA_SANITIZE=thread -DMARKOVIA_COMMAND=OFF \
		-DMARKOVIA_WIDEST=baseline)
	@$(call ctest,build/thread,--exclude-regex '$(NOT_FOR_THREADS)')

# Each target runs this long, from the seeds and a fixed random seed. Its findings go in build/fuzz.
FUZZ_SECONDS ?= 5
fuzz:
	@scripts/setup build fuzz
	@$(call compile,build/fuzz,$(CLANG) $(WERROR) -DMARKOVIA_FUZZ=ON $(ADDRESS) \
		-DCMAKE_BUILD_TYPE=Checked -DMARKOVIA_WIDEST=baseline -DFUZZ_SECONDS=$(FUZZ_SECONDS))
	@$(call ctest,build/fuzz)

# Clang runs the ladder on eight-wide vectors, which few machines have, and for NEON under qemu. The test of
# allocations is the same on any processor, and would take a quarter of an hour there.
portable:
	@scripts/setup build test portable
	@$(call compile,build/clang,$(STRICT) $(CLANG) -DMARKOVIA_BASELINE_WIDTH=8 -DMARKOVIA_WIDEST=baseline)
	@$(call ctest,build/clang)
	@$(call compile,build/aarch64,$(STRICT) -DMARKOVIA_COMMAND=OFF --toolchain $(CURDIR)/cmake/aarch64.cmake)
	@$(call ctest,build/aarch64,--exclude-regex allocations)

lint: strict
	@scripts/setup lint
	@echo clang-format; $(BIN)/clang-format --dry-run --Werror $(C_FILES)
	@echo clang-tidy; $(BIN)/python scripts/tidy.py build
	$(BIN)/ruff format --check --quiet
	$(BIN)/ruff check --quiet
	$(BIN)/mypy
	$(BIN)/python scripts/reference.py --check

format: $(VENV)/ready
	@$(BIN)/clang-format -i $(C_FILES)
	$(BIN)/ruff check --quiet --select I --fix
	$(BIN)/ruff format --quiet
	$(BIN)/python scripts/reference.py

bench: strict
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements-bench.txt
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps particles==0.4
	PYTHONPATH=build/python $(BIN)/python bench/run.py $(BENCH)

bench-features: strict
	PYTHONPATH=build/python $(BIN)/python bench/features.py

# Only Python 3.12 has wheels of the latest release of both these peers.
ROADS_PYTHON ?= python3
bench-roads: strict
	$(ROADS_PYTHON) -m venv build/venv-roads
	build/venv-roads/bin/pip install --quiet --disable-pip-version-check --only-binary :all: pyvalhalla fastmm
	build/venv-roads/bin/python bench/roads.py

bench-genes: strict
	@scripts/setup bench
	$(BIN)/pip install --quiet --disable-pip-version-check pyrodigal
	$(BIN)/python bench/genes.py

bench-profiles: strict
	@scripts/setup bench
	$(BIN)/pip install --quiet --disable-pip-version-check pyhmmer
	$(BIN)/python bench/profiles.py

bench-speech: strict
	@scripts/setup bench
	$(BIN)/pip install --quiet --disable-pip-version-check pocketsphinx python_speech_features soundfile
	$(BIN)/python bench/speech.py

clean:
	rm -rf build
