# Short names for what CMake, ctest and pip do. docs/contributing.md describes each.

PREFIX ?= /usr/local
FUZZ ?= -max_total_time=600
export JOBS ?= $(shell nproc)
# With one compiler and ccache, the Python builds take their objects from the release build.
export CC
export CCACHE_BASEDIR ?= $(CURDIR)
export CMAKE_PREFIX_PATH := $(CURDIR)/.deps/host/usr$(CMAKE_PREFIX_PATH:%=:%)
export PIP_DISABLE_PIP_VERSION_CHECK := 1
export PIP_COMPILE := 0

CTEST = ctest --parallel $(JOBS) --output-on-failure --no-tests=error --progress --test-dir
PYTEST = .venv/bin/python -m pytest -q
PIP_INSTALL = CMAKE_C_COMPILER_LAUNCHER=$$(command -v ccache) SKBUILD_BUILD_DIR=build-python \
	$(1)/bin/pip install --quiet

.PHONY: all tools demo install clean python wheel bench firmware fuzz coverage format \
	test test-tools test-build test-c test-sanitize test-python \
	check lint tidy test-thread test-fuzz test-aarch64 test-install test-fuse \
	test-musl test-windows build-macos micropython micropython-tools test-micropython

all: tools
	@scripts/build release programs

# For the command's .gz, .npz, HDF5 and netCDF files.
FORMAT_LIBRARIES = zlib1g-dev libzip-dev libhdf5-dev libnetcdf-dev

tools:
	@scripts/need gcc libc6-dev cmake --optional ninja-build libsleef-dev $(FORMAT_LIBRARIES)

demo: all
	build/examples/cities

install: all
	cmake --install build --prefix "$(PREFIX)"

clean:
	rm -rf build build-* .deps .venv .venv-bench

.venv/bin/pip .venv-bench/bin/pip:
	@scripts/need python3 python3-venv python3-dev
	python3 -m venv $(@:/bin/pip=)

python: test-build .venv/bin/pip
	@echo "Installing into .venv/: fusecast, and the test and dev extras of pyproject.toml"
	@$(call PIP_INSTALL,.venv) '.[test,dev]'

# It leaves out the command's plug-ins, which would bring dozens of other projects' libraries.
wheel: python
	rm -rf build-wheel
	CMAKE_C_COMPILER_LAUNCHER=$$(command -v ccache) SKBUILD_BUILD_DIR=build-python \
		.venv/bin/pip wheel --quiet --no-deps --wheel-dir build-wheel . \
		$(foreach format,npz hdf5 netcdf,-C cmake.define.$(format)_LIBRARY=OFF)
	PATH="$(CURDIR)/.venv/bin:$$PATH" auditwheel repair --wheel-dir dist build-wheel/*.whl

bench: tools .venv-bench/bin/pip
	@scripts/need --optional valgrind g++ libeigen3-dev xtensor-dev libxsimd-dev
	@scripts/build release -DFUSECAST_BENCH=ON programs
	@echo "Installing into .venv-bench/: fusecast, and bench/requirements.txt"
	@$(call PIP_INSTALL,.venv-bench) -r bench/requirements.txt .
	.venv-bench/bin/python bench/run.py $(BENCH)

# ---- Tests ----

test: test-c test-python test-sanitize

test-tools: tools
	@scripts/need libcmocka-dev $(FORMAT_LIBRARIES) --optional ccache clang libclang-rt-dev

test-build: test-tools
	@scripts/build release

test-c: test-build
	$(CTEST) build

test-python: python
	@scripts/need --optional binutils-aarch64-linux-gnu binutils-x86-64-linux-gnu
	@scripts/need g++
	PATH="$(CURDIR)/build:$$PATH" $(PYTEST) tests/python

test-sanitize: test-tools
	@scripts/build sanitize -DCMAKE_C_COMPILER=$$(command -v clang || command -v cc)
	$(CTEST) build-sanitize

# ---- The other checks of CI ----

check: tidy test-aarch64 test-install test-fuse test-thread test-fuzz test-micropython firmware lint

lint: python
	@scripts/need git clang-format
	git ls-files '*.[ch]' '*.[ch]pp' | xargs clang-format --dry-run --Werror
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy --strict python/fusecast python/fusecast_command

format: python
	@scripts/need git clang-format
	git ls-files '*.[ch]' '*.[ch]pp' | xargs clang-format -i
	.venv/bin/ruff format .

tidy: python
	@scripts/need git clang-tidy
	scripts/tidy

test-thread: test-tools
	@scripts/need clang libclang-rt-dev
	@scripts/build thread test_threads test_pool test_unload test_compiled_cache
	TSAN_OPTIONS=die_after_fork=0 $(CTEST) build-thread -R '^test_(threads|pool|unload|compiled_cache)\.'

test-fuzz: FUZZ = -seed=1 -runs=20000 -max_total_time=10
fuzz test-fuzz: test-tools
	@scripts/need clang libclang-rt-dev
	@scripts/build sanitize
	scripts/fuzz $(FUZZ)

ifeq ($(shell uname -m),aarch64)
test-aarch64: test-c
else
test-aarch64: tools .deps/arm64
	@scripts/need gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
	@scripts/build aarch64
	$(CTEST) build-aarch64
endif

.deps/arm64:
	@scripts/unpack arm64 $@ libcmocka0 libcmocka-dev libsleef3 libsleef-dev

# ---- Other systems ----

.deps/sources:
	@scripts/unpack source $@ cmocka

test-musl: python .deps/sources
	@scripts/need musl-tools
	@scripts/build musl
	$(CTEST) build-musl
	FUSECAST_BUILD=build-musl $(PYTEST) $(filter-out %_formats.py,$(wildcard tests/python/test_cli*.py))

# Not in .deps/: it holds a link to /, which building the sdist would follow without end.
test-windows: export WINEPREFIX = $(HOME)/.wine-fusecast
test-windows: export WINEDEBUG = -all
test-windows: python .deps/sources
	@scripts/need gcc-mingw-w64-x86-64-posix wine wine64
	@wine wineboot --init >/dev/null 2>&1
	@scripts/build windows
	@wineserver -w && wineserver -p60 && wine wineboot >/dev/null 2>&1 # or each test starts Wine
	$(CTEST) build-windows
	$(PYTEST) tests/windows

.deps/zig: | .venv/bin/pip
	.venv/bin/pip install --quiet --target $@ 'ziglang~=0.17.1'

build-macos: tools .deps/sources .deps/zig
	@scripts/build macos-arm64
	@scripts/build macos-x86-64

test-fuse: python
	PYTHONPATH=tests/python $(PYTEST) -p fuse_package -o addopts= --fuse numpy.polynomial \
		--fuse scipy.signal --pyargs numpy.polynomial scipy.signal.tests.test_windows
	scripts/pythons .venv/lib/python*/site-packages/fusecast 3.12 3.13 3.14 3.14t

test-install: python
	@scripts/need git g++ clang libclang-rt-dev pkg-config
	$(PYTEST) tests/install

firmware: tools
	@scripts/need python3 gcc-arm-none-eabi libnewlib-arm-none-eabi qemu-system-arm
	firmware/run.py

# ---- MicroPython ----

MODULE = $(MAKE) --silent -C micropython/native
ON_X86_64 := $(filter x86_64,$(shell uname -m))

micropython-tools:
	@scripts/need python3 gcc-arm-none-eabi libnewlib-arm-none-eabi $(if $(ON_X86_64),gcc musl-tools)

micropython: micropython-tools
	@for arch in armv7emsp armv7emdp $(if $(ON_X86_64),x64); do \
		$(MODULE) ARCH=$$arch && $(MODULE) ARCH=$$arch SMALL=1 || exit; done

# conda-forge has MicroPython for x86-64 alone.
test-micropython: micropython-tools $(if $(ON_X86_64),python .deps/micropython)
	@$(MODULE) ARCH=armv7emsp
ifneq ($(ON_X86_64),)
	@$(MODULE) ARCH=x64 && $(MODULE) ARCH=x64 SMALL=1
	PATH="$(CURDIR)/.deps/micropython/bin:$$PATH" $(PYTEST) tests/micropython
endif

# Debian has no micromamba, and its MicroPython is too old.
.deps/micropython:
	@command -v micromamba >/dev/null || { \
		echo "Missing: micromamba, by which test-micropython installs MicroPython." >&2; \
		echo "Put it on the PATH: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2; \
		exit 1; }
	@echo "Installing into $@/: micropython, from conda-forge"
	@micromamba create --quiet --yes --prefix "$(CURDIR)/$@" -c conda-forge 'micropython>=1.23'

coverage: test-tools
	@scripts/need lcov
	@scripts/build coverage
	find build-coverage -name '*.gcda' -delete
	$(CTEST) build-coverage
	lcov --quiet --capture --directory build-coverage --include '$(CURDIR)/src/*' \
		--output-file build-coverage/lines.info
	lcov --summary build-coverage/lines.info --fail-under-lines 95
