# The plain pipeline of stb_image and stb_image_write, where they are installed.

ifneq ($(filter stb,$(HELPER_LIBRARIES)),)
BENCH_PROGRAMS += $(BUILD)/bench/stb_pipeline

$(BUILD)/bench/stb_pipeline: $(BUILD)/bench/stb_pipeline.c.o $(BUILD)/libblurd.a
	@echo "  LINK  $@"
	@$(LINK)
else
UNBUILDABLE += bench/stb_pipeline.c
endif
