# Each tests/unit/**/test_*.c is a cmocka program; the other C files there are what they share.

UNIT_FILES := $(call buildable,$(wildcard tests/unit/*.c tests/unit/*/*.c))
UNIT_MAINS := $(foreach file,$(UNIT_FILES),$(if $(filter test_%,$(notdir $(file))),$(file)))
UNIT_TESTS := $(UNIT_MAINS:%.c=$(BUILD)/%)

$(BUILD)/libsupport.a: $(patsubst %,$(BUILD)/%.o,$(filter-out $(UNIT_MAINS),$(UNIT_FILES)))
	@rm -f $@ && $(AR) qcs $@ $^

$(UNIT_TESTS): %: %.c.o $(BUILD)/libsupport.a $(BUILD)/libblurd.a
	@echo "  LINK  $@"
	@$(LINK) -lcmocka

.PHONY: unit-tests http-tests
unit-tests: $(UNIT_TESTS)
	@$(if $(filter 1,$(CUDA)),:,echo "skipped: the GPU tests, in a build without CUDA")
	@set -e; for test in $^; do echo "$$test"; $$test; done

http-tests: $(BUILD)/blurd
	BLURD=$(abspath $(BUILD)/blurd) $(PYTHON) -m pytest -q -rs -p no:cacheprovider tests/http
