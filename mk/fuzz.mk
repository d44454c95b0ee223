# Each tests/fuzz/fuzz_NAME.c is a libFuzzer target, started from tests/fuzz/seeds/NAME/.
#
# make fuzz [FUZZ="NAME..."] [FUZZ_SECONDS=60]    keeps its corpus and findings in $(BUILD)/fuzz/
# make fuzz-seeds                                 runs the seeds once

FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(call buildable,$(wildcard tests/fuzz/fuzz_*.c)))
FUZZ_SUPPORT := $(filter-out tests/fuzz/fuzz_%,$(wildcard tests/fuzz/*.c))
FUZZ ?= $(FUZZ_NAMES)
FUZZ_SECONDS ?= 60

# No target runs the CPU back end, and clang takes ten minutes to instrument its unrolled loops.
FUZZ_MAKE = $(PARALLEL_MAKE) BUILD=$(BUILD)/fuzz CC=clang CUDA=0 CFLAGS='-O1 -g' \
	SANITIZE=fuzzer-no-link,address,undefined MODULES='$(filter-out cpu,$(MODULES))'

.PHONY: fuzz fuzz-seeds
fuzz:
	@$(INSTALL_PACKAGES) fuzz
	+@$(FUZZ_MAKE) FUZZ_LIMIT=-max_total_time=$(FUZZ_SECONDS) $(FUZZ:%=run-fuzzer-%)

fuzz-seeds:
	@$(INSTALL_PACKAGES) fuzz
	+@$(FUZZ_MAKE) FUZZ_LIMIT='-runs=0 -verbosity=0' $(FUZZ:%=run-fuzzer-%)

# The helper's parsers run in the fuzzer's own process, which stands in for their channel.
in_helper = $(patsubst %,$(BUILD)/codec/helper/program/%.c.o,$1)
$(BUILD)/fuzz_heif_boxes $(BUILD)/fuzz_hevc_headers $(BUILD)/fuzz_tiff $(BUILD)/fuzz_tga_psd: \
	$(BUILD)/tests/fuzz/helper/channel.c.o $(call in_helper,task picture inks)
$(BUILD)/fuzz_heif_boxes: $(call in_helper,boxes items extract tracks heif/layout avif/lossless)
$(BUILD)/fuzz_hevc_headers: $(call in_helper,boxes items heif/units heif/headers heif/sequence)
$(BUILD)/fuzz_tga_psd: $(call in_helper,stb/stb stb/tga stb/psd stb/psd_header)
$(BUILD)/fuzz_tiff: $(call in_helper,tiff/directory tiff/file tiff/page tiff/read tiff/rows)
$(BUILD)/fuzz_tiff: LIBRARIES += -ltiff
$(BUILD)/fuzz_metadata: $(BUILD)/tests/fuzz/helper/channel.c.o $(call in_helper,task boxes items \
	$(patsubst codec/helper/program/%.c,%,$(wildcard codec/helper/program/metadata/*.c)))
$(BUILD)/fuzz_metadata: LIBRARIES += -lexif -lexpat

$(FUZZ_NAMES:%=$(BUILD)/fuzz_%): $(BUILD)/%: $(BUILD)/tests/fuzz/%.c.o \
		$(FUZZ_SUPPORT:%=$(BUILD)/%.o) $(BUILD)/libblurd.a
	@echo "  LINK  $@"
	@$(LINK) -fsanitize=fuzzer

.PHONY: $(FUZZ_NAMES:%=run-fuzzer-%)
$(FUZZ_NAMES:%=run-fuzzer-%): run-fuzzer-%: $(BUILD)/fuzz_%
	@mkdir -p $(BUILD)/corpus/$* && echo "  FUZZ  $*"
	@$< $(FUZZ_LIMIT) -timeout=25 -artifact_prefix=$(BUILD)/$*- \
		$(BUILD)/corpus/$* $(wildcard tests/fuzz/seeds/$*)
