# Test builds of blurd whose GPU goes wrong on pictures of certain widths. blurd-fake_gpu runs on
# the host (mk/fake_gpu.mk), and blurd-real_fault on a real GPU.

$(BUILD)/blurd-fake_gpu: $(FAKE_BUILD)/tests/faults/fake_faults.c.o $(FAKE_GPU_OBJECTS)
$(BUILD)/blurd-real_fault: $(BUILD)/tests/faults/real_fault.c.o

$(BUILD)/blurd-fake_gpu $(BUILD)/blurd-real_fault: $(BUILD)/main.c.o $(BUILD)/libblurd.a
	@echo "  LINK  $@"
	@$(LINK) -Xlinker --wrap=gpu_primitive_of

test-programs http-tests: $(if $(filter 1,$(FAKE_GPU)),$(BUILD)/blurd-fake_gpu) \
	$(if $(filter 1,$(CUDA)),$(BUILD)/blurd-real_fault)
