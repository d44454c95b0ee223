# JPEG to JPEG by nvJPEG and NPP alone, where the toolkit has both.

ifneq ($(and $(call cuda_has,nvjpeg.h),$(call cuda_has,npp.h)),)
BENCH_PROGRAMS += $(BUILD)/bench/gpu_peer

$(BUILD)/bench/gpu_peer: $(BUILD)/bench/gpu_peer.c.o $(BUILD)/libblurd.a
	@echo "  LINK  $@"
	@$(LINK) -lnvjpeg -lnppif -lnppc
else
UNBUILDABLE += bench/gpu_peer.c
endif
