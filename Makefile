# Short names for CMake commands. `cmake -B build` alone builds just the library.
#
#   make            the library, the examples and build/tenure
#   make test       the tests; `make test-all` adds the slow ones
#   make demo       a workload on G1, its GC log and a report on it
#   make bench      beside the JDK, Boehm, mimalloc and Go; BENCH="--quick" or "--help"
#   make bench-page the speed of a report page, in a browser
#   make soak       the model test for SOAK_SECONDS
#   make install    to PREFIX
#   make dist       a source archive of HEAD, in build/
#   make format, make lint, make clean
#
# Missing Debian packages are installed first, unless TENURE_SETUP=no.

PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
SOAK_SECONDS ?= 1200

MAKEFLAGS += --no-print-directory
.NOTPARALLEL:
.PHONY: all tests test test-all demo bench bench-page soak install dist format lint clean

# $(call build,PRESET,CMAKE ARGUMENTS)
define build
@scripts/setup.sh scripts/packages.txt
CMAKE_GENERATOR=$${CMAKE_GENERATOR:-Ninja} cmake --preset $(1) --log-level=WARNING $(2) $(CMAKE_ARGS)
cmake --build build --parallel $(JOBS)
endef

all:
	$(call build,default)

tests:
	$(call build,test)

test: tests
	ctest --test-dir build --parallel $(JOBS) --output-on-failure --label-exclude slow

test-all: tests
	ctest --test-dir build --parallel $(JOBS) --output-on-failure

demo: all
	@mkdir -p build/demo
	build/tenure run cache --heap default -XX:+PrintGCDetails -XX:+PrintGCDateStamps -Xloggc:build/demo/gc.log
	build/tenure analyze build/demo/gc.log --html build/demo/report.html
	@echo "The GC log is build/demo/gc.log, and the report with charts is build/demo/report.html."

bench:
	@scripts/setup.sh scripts/packages-bench.txt
	$(call build,default,-DTENURE_BENCH=ON)
	bench/run.py $(BENCH)

bench-page: all
	@scripts/setup.sh scripts/packages-bench.txt
	tests/page/install.sh
	node tests/page/benchmark.js build/tenure $(BENCH)

soak: tests
	build/tests/model/model_test --seconds $(SOAK_SECONDS)

install: all
	cmake --install build --prefix "$(PREFIX)"

dist:
	@scripts/dist.sh build

format:
	scripts/lint.sh --fix-format

lint:
	@scripts/setup.sh scripts/packages-bench.txt scripts/packages-ci.txt
	$(call build,test,-DTENURE_BENCH=ON)
	scripts/lint.sh

clean:
	rm -rf build build-*/
