# Test builds of blurd whose GPU goes wrong, for tests/http/test_gpu_faults.py.

FAULTY_PROGRAMS := $(patsubst tests/faults/%.c,$(BUILD)/blurd-%,$(call buildable,$(wildcard tests/faults/*.c)))

$(FAULTY_PROGRAMS): $(BUILD)/blurd-%: $(BUILD)/tests/faults/%.c.o $(BUILD)/server/main.c.o $(BUILD)/libblurd.a
	@echo "  LINK  $@"
	@$(LINK) $(if $(filter real%,$*),-Xlinker --wrap=gpu_primitive_of)

test-programs http-tests: $(FAULTY_PROGRAMS)
