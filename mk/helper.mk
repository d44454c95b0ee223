# blurd-helper, with a folder of codec/helper/program/ for each library that is there and wanted.
#
# It is never built with a sanitizer, whose runtime needs files and terabytes of address space.
# tests/fuzz/ runs its parsers under them, without the sandbox.

ALL_LIBRARIES := heif avif tiff jxl stb metadata
WANTED_LIBRARIES := $(filter-out $(WITHOUT),$(ALL_LIBRARIES))
ifneq ($(filter-out $(ALL_LIBRARIES),$(WITHOUT)),)
$(error WITHOUT takes some of "$(ALL_LIBRARIES)", not "$(WITHOUT)")
endif

heif_PACKAGES := libheif >= 1.15, libde265 >= 1.0.11
avif_PACKAGES := libavif >= 0.11
tiff_PACKAGES := libtiff-4 >= 4.5
jxl_PACKAGES := libjxl >= 0.7, libjxl_threads
stb_PACKAGES := stb
metadata_PACKAGES := libexif >= 0.6.22, expat, zlib, libdeflate

installed = $(shell pkg-config --exists '$1' 2>/dev/null && echo yes)
HELPER := $(if $(call installed,libseccomp >= 2.5),$(BUILD)/blurd-helper)
HELPER_LIBRARIES := $(if $(HELPER),$(foreach name,$(WANTED_LIBRARIES), \
	$(if $(call installed,$($(name)_PACKAGES)),$(name))))
HELPER_PACKAGES := $(foreach name,$(filter-out stb,$(HELPER_LIBRARIES)),'$($(name)_PACKAGES)')
HELPER_LINKED = $(shell pkg-config --libs libseccomp lcms2 $(HELPER_PACKAGES)) -lm
HELPER_OPTIONS := $(filter-out -fsanitize=%,$(C_OPTIONS)) $(HELPER_LIBRARIES:%=-DWITH_%)

UNBUILDABLE += $(if $(HELPER),,codec/helper/program/% tests/helper/%) $(foreach name, \
	$(filter-out $(HELPER_LIBRARIES),$(ALL_LIBRARIES)),codec/helper/program/$(name)/%)
UNBUILDABLE += $(if $(filter tiff,$(HELPER_LIBRARIES)),,tests/fuzz/fuzz_tiff.c) \
	$(if $(filter stb,$(HELPER_LIBRARIES)),,tests/fuzz/fuzz_tga_psd.c) \
	$(if $(filter metadata,$(HELPER_LIBRARIES)),,tests/fuzz/fuzz_metadata.c)

# The sandbox, and what the helper shares with blurd.
HELPER_BASE := $(addprefix codec/helper/program/,supervisor.c worker.c sandbox.c channel.c) \
	core/error.c core/utf8.c
HELPER_SOURCES := $(sort $(HELPER_BASE) codec/parse.c codec/exif.c codec/colour/cmyk.c \
	codec/colour/lcms.c codec/heic/view.c codec/heic/ycbcr.c $(wildcard codec/helper/program/*.c \
	$(HELPER_LIBRARIES:%=codec/helper/program/%/*.c)))
HELPER_SOURCES += $(if $(filter metadata,$(HELPER_LIBRARIES)),codec/jpeg/segments.c codec/png/chunks.c)
HELPER_LINK = $(CC) $(HELPER_OPTIONS) $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--as-needed $(HELPER_LINKED)

HELPER_OPTIONS_TEXT := $(CC) $(HELPER_OPTIONS) $(CFLAGS) $(DEFINES)
ifneq ($(strip $(file <$(BUILD)/helper-options)),$(strip $(HELPER_OPTIONS_TEXT)))
.PHONY: $(BUILD)/helper-options
endif
$(BUILD)/helper-options:
	$(shell mkdir -p $(@D))$(file >$@,$(HELPER_OPTIONS_TEXT))

$(BUILD)/helper/%.c.o: %.c $(BUILD)/helper-options
	@mkdir -p $(@D) && echo "  CC    $<, for the helper"
	@$(CC) $(HELPER_OPTIONS) $(CFLAGS) $(DEFINES) $(CPPFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/blurd-helper: $(HELPER_SOURCES:%=$(BUILD)/helper/%.o)
	@echo "  LINK  $@, with $(or $(strip $(HELPER_LIBRARIES)),no library)"
	@$(HELPER_LINK)

$(BUILD)/blurd: | $(HELPER)

$(BUILD)/blurd-unruly_helper: $(patsubst %,$(BUILD)/helper/%.o,tests/helper/unruly.c $(HELPER_BASE))
	@echo "  LINK  $@"
	@$(HELPER_LINK)

test-programs http-tests: $(if $(HELPER),$(BUILD)/blurd-unruly_helper)
