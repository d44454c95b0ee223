# HEIC on the GPU's video decoders needs NVIDIA's headers for them, but no library until it runs.
# On the fake GPU, libde265 stands in for the hardware.

NVDEC := $(shell pkg-config --exists ffnvcodec 2>/dev/null && echo yes)
FAKE_NVDEC := $(if $(NVDEC),$(shell pkg-config --exists libde265 && echo yes))

NEEDS_NVDEC := gpu/heic/nvdec% tests/unit/gpu/heic/% tests/fake_gpu/nvcuvid%
UNBUILDABLE += $(if $(NVDEC),gpu/heic/absent.c,$(NEEDS_NVDEC)) \
	$(if $(FAKE_NVDEC),,tests/fake_gpu/nvcuvid%)
FAKE_UNBUILDABLE := $(if $(FAKE_NVDEC),gpu/heic/absent.c,$(NEEDS_NVDEC))

$(BUILD)/fake_gpu/% $(BUILD)/blurd-fake_gpu: LIBRARIES += $(if $(FAKE_NVDEC),-lde265)
