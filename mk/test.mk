# Each tests/unit/**/test_*.c is a cmocka program; the other C files there are what they share.
#
# make unit-tests [UNIT="cpu codec"] [EMULATOR=qemu-aarch64]
# make http-tests [PYTEST="tests/http -k png"] [TEST_JOBS=1]

UNIT ?= $(patsubst tests/unit/%/,%,$(wildcard tests/unit/*/))
PYTEST ?= tests/http
# How many tests run at once. Many of them wait, so it is one more than the cores. On a GPU it is
# one, since each server takes a share of the device's memory.
TEST_JOBS ?= $(if $(filter gpu,$(TEST_BACKEND)),1,$(shell n=$$(nproc); echo $$((n < 8 ? n + 1 : 8))))

UNIT_FILES := $(call buildable,$(wildcard tests/unit/*.c tests/unit/*/*.c tests/unit/*/*/*.c))
UNIT_MAINS := $(foreach file,$(UNIT_FILES),$(if $(filter test_%,$(notdir $(file))),$(file)))
UNIT_TESTS := $(UNIT_MAINS:%.c=$(BUILD)/%)

$(BUILD)/libsupport.a: $(patsubst %,$(BUILD)/%.o,$(filter-out $(UNIT_MAINS),$(UNIT_FILES)))
	@rm -f $@ && $(AR) qcs $@ $^

$(UNIT_TESTS): %: %.c.o $(BUILD)/libsupport.a $(BUILD)/libblurd.a
	@echo "  LINK  $@"
	@$(LINK) -lcmocka -lpng

# Ubuntu's Chromium is only a snap. Without it, or without npm and Node.js 20 (Debian 12 has 18),
# the tests that need them are skipped; TEST_TOOLS=required fails them instead.
PACKAGES_CHROMIUM = $(shell grep -sx ID=debian /etc/os-release)
HAS_NODE_20 := $(shell command -v npm >/dev/null && node --version | grep '^v[2-9][0-9]')
NPM_PACKAGES := $(if $(HAS_NODE_20),tests/node_modules/.package-lock.json)

$(NPM_PACKAGES): tests/package-lock.json
	-npm ci --silent --ignore-scripts --prefix tests

.PHONY: test check test-programs unit-tests http-tests
test:
	@$(INSTALL_PACKAGES) test $(if $(PACKAGES_CHROMIUM),chrome)
	@$(INSTALL_NPM) || true
	+@$(PARALLEL_MAKE) test-programs
	+@$(MAKE) unit-tests
	+@$(MAKE) http-tests

# What `make check` leaves to `make test`, besides the GPU: tests that need a browser or another
# server, and those that wait for timeouts or make a load.
SLOW_HTTP_TESTS := playground* docs_examples typescript balancer deployment monitoring \
	build_choices gpu* load eviction spec_memory image_cache image_origins image_s3
CHECK_OPTIONS = BUILD=$(BUILD)/check CUDA=0 FAKE_GPU=0 UNIT="$(filter-out gpu,$(UNIT))" \
	PYTEST="$(PYTEST) -m 'not browser' $(SLOW_HTTP_TESTS:%=--ignore-glob='*/test_%.py')"

check:
	+@$(PARALLEL_MAKE) $(CHECK_OPTIONS) test-programs
	+@$(MAKE) $(CHECK_OPTIONS) unit-tests
	+@$(MAKE) $(CHECK_OPTIONS) http-tests

test-programs: $(BUILD)/blurd $(UNIT_TESTS)
	@:

unit-tests: $(filter $(addsuffix /%,$(UNIT:%=$(BUILD)/tests/unit/%)),$(UNIT_TESTS)) \
		$(if $(filter gpu,$(UNIT)),$(FAKE_GPU_TESTS))
	@$(if $(filter 1,$(CUDA)),:,echo "skipped: the tests that need a real GPU, in a build without CUDA")
	@echo $^ | EMULATOR='$(EMULATOR)' xargs -n 1 -P $(TEST_JOBS) tests/unit/run.sh

http-tests: $(BUILD)/blurd $(NPM_PACKAGES)
	BLURD=$(abspath $(BUILD)/blurd) $(PYTHON) -m pytest -q -rfEs -p no:cacheprovider \
		$(if $(filter-out 1,$(TEST_JOBS)),-n $(TEST_JOBS) --dist loadfile) $(PYTEST)
