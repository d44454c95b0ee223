# The device's JPEG decoder beside nvJPEG's, where the toolkit has that.

ifneq ($(call cuda_has,nvjpeg.h),)
$(BUILD)/bench/gpu_jpeg: $(BUILD)/bench/gpu_jpeg.c.o $(BUILD)/libblurd.a
	@echo "  LINK  $@"
	@$(LINK) -lnvjpeg
else
UNBUILDABLE += bench/gpu_jpeg.c
endif
