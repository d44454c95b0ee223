# Test builds whose GPU is not a real, healthy one.
#
# The fake GPU is gpu/runtime/ on top of tests/fake_gpu/, so it needs no CUDA. It runs the unit
# tests of that folder, and gives blurd-fake_gpu. blurd-real_fault makes a real GPU go wrong.

FAKE_GPU_SOURCES := $(wildcard gpu/runtime/*.c tests/fake_gpu/*.c)
FAKE_GPU_OBJECTS := $(FAKE_GPU_SOURCES:%=$(BUILD)/fake_gpu/%.o)
FAKE_GPU_TESTS := $(patsubst %,$(BUILD)/fake_gpu/tests/unit/gpu/runtime/test_%,jobs pool)

$(BUILD)/fake_gpu/%.c.o: %.c $(BUILD)/options
	@mkdir -p $(@D) && echo "  CC    $<, for the fake GPU"
	@$(CC) -Itests/fake_gpu $(C_OPTIONS) $(CFLAGS) $(DEFINES) $(CPPFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/tests/fake_gpu/%.c.tidy: DEFINES += -Itests/fake_gpu

$(FAKE_GPU_TESTS): %: %.c.o $(BUILD)/fake_gpu/tests/unit/gpu/require_gpu.c.o $(FAKE_GPU_OBJECTS) \
		$(BUILD)/libsupport.a $(BUILD)/libblurd.a
	@echo "  LINK  $@"
	@$(LINK) -lcmocka

$(BUILD)/blurd-fake_gpu: $(FAKE_GPU_OBJECTS) $(BUILD)/server/main.c.o $(BUILD)/libblurd.a
	@echo "  LINK  $@"
	@$(LINK)

$(BUILD)/blurd-real_fault: $(BUILD)/tests/faults/real_fault.c.o $(BUILD)/server/main.c.o \
		$(BUILD)/libblurd.a
	@echo "  LINK  $@"
	@$(LINK) -Xlinker --wrap=gpu_primitive_of

test-programs http-tests: $(BUILD)/blurd-fake_gpu $(if $(filter 1,$(CUDA)),$(BUILD)/blurd-real_fault)
test-programs: $(FAKE_GPU_TESTS)
