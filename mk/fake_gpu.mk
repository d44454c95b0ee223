# The fake GPU is all of gpu/, kernels included, built for the host on top of tests/fake_gpu/. It
# needs g++ and no CUDA. The tests in tests/unit/gpu/ are built for it too, under $(BUILD)/fake_gpu/.
#
# FAKE_GPU=0       leave it out

FAKE_GPU ?= 1
FAKE_BUILD := $(BUILD)/fake_gpu

FAKE_GPU_SOURCES := $(filter-out $(FAKE_UNBUILDABLE), \
	gpu/codecs.c $(wildcard gpu/*/*.c gpu/*/*.cu tests/fake_gpu/*.c))
FAKE_GPU_OBJECTS := $(FAKE_GPU_SOURCES:%=$(FAKE_BUILD)/%.o)
FAKE_GPU_TEST_FILES := $(filter-out $(FAKE_UNBUILDABLE), \
	$(wildcard tests/unit/gpu/*.c tests/unit/gpu/*/*.c tests/unit/gpu/*/*.cu))
FAKE_GPU_MAINS := $(foreach file,$(FAKE_GPU_TEST_FILES),$(if $(filter test_%,$(notdir $(file))),$(file)))
FAKE_GPU_TESTS := $(if $(filter 1,$(FAKE_GPU)),$(addprefix $(FAKE_BUILD)/,$(basename $(FAKE_GPU_MAINS))))
ifeq ($(SANITIZE),thread)
# The others use one stream at a time, which leaves ThreadSanitizer little to find.
FAKE_GPU_TESTS := $(filter $(FAKE_BUILD)/tests/unit/gpu/runtime/% %/test_threads,$(FAKE_GPU_TESTS))
endif

# The kernels are many, so they get the optimisation and debug information that are quickest to
# compile and still of use. They cast pointers freely. -fno-weak keeps inline functions private to
# each file, as nvcc does. Without -mfma, each fmaf() would be a call. Warnings are left to nvcc.
FAKE_KERNEL_OPTIONS := -x c++ -std=c++17 -O1 -g1 -pthread -ffp-contract=off -fno-math-errno \
	-fno-strict-aliasing -fno-weak -fno-exceptions -fno-rtti -fno-threadsafe-statics \
	$(if $(filter x86_64%,$(MACHINE)),$(if $(shell grep -sw fma /proc/cpuinfo),-mfma -mpopcnt)) \
	-w $(SANITIZE_OPTIONS) -include tests/fake_gpu/prelude.h

# g++ leaves a __shared__ variable of an inline function as a common symbol, which two files would
# share. ld -d gives it a place, and objcopy makes it private.
OBJCOPY ?= objcopy
$(FAKE_BUILD)/%.cu.o: %.cu $(BUILD)/options mk/fake_gpu.mk
	@mkdir -p $(@D) && echo "  CXX   $<, for the fake GPU"
	@$(CXX) -Itests/fake_gpu $(FAKE_KERNEL_OPTIONS) $(DEFINES) $(CPPFLAGS) -MMD -MP -c -o $@ $<
	@$(LD) -r -d -o $@.tmp $@ && $(OBJCOPY) --wildcard --localize-symbol='_ZZ*' $@.tmp && mv $@.tmp $@

$(FAKE_BUILD)/%.c.o: %.c $(BUILD)/options
	@mkdir -p $(@D) && echo "  CC    $<, for the fake GPU"
	@$(CC) -Itests/fake_gpu $(C_OPTIONS) $(CFLAGS) $(FAKE_LAST_OPTIONS) $(DEFINES) $(CPPFLAGS) -MMD -MP -c -o $@ $<

# Most of the time is spent in these two, and sanitizers cannot follow a switch between fibres.
$(FAKE_BUILD)/tests/fake_gpu/block.c.o $(FAKE_BUILD)/tests/fake_gpu/warp.c.o: \
	FAKE_LAST_OPTIONS := -O3 -fno-sanitize=all

$(BUILD)/tests/fake_gpu/%.c.tidy $(BUILD)/tests/faults/fake%.c.tidy: DEFINES += -Itests/fake_gpu

$(FAKE_BUILD)/libfake_gpu.a: $(FAKE_GPU_OBJECTS) \
		$(patsubst %,$(FAKE_BUILD)/%.o,$(filter-out $(FAKE_GPU_MAINS),$(FAKE_GPU_TEST_FILES)))
	@rm -f $@ && $(AR) qcs $@ $^

$(foreach main,$(FAKE_GPU_MAINS),$(eval $(FAKE_BUILD)/$(basename $(main)): $(FAKE_BUILD)/$(main).o))
$(FAKE_GPU_TESTS): $(FAKE_BUILD)/libfake_gpu.a $(BUILD)/libsupport.a $(BUILD)/libblurd.a
	@echo "  LINK  $@"
	@$(LINK) -lcmocka -lpng

test-programs: $(FAKE_GPU_TESTS)
