# Compiles and links. Every source file in a module's folder is part of the program.

MODULES := core config filter codec find cpu gpu engine source front cli server
PACKAGES := libmicrohttpd libcjson libjpeg libdeflate zlib libwebp libwebpdemux lcms2 nettle

CFLAGS ?= -O3 -g -fstack-protector-strong -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2
LDFLAGS ?= -Wl,-z,relro,-z,now
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla $(if $(WERROR),-Werror)
# Fused multiply-adds are off, so that a * b + c rounds alike on every processor and on the GPU.
# Nothing reads errno or the exception flags after arithmetic; saying so lets loops vectorise.
C_OPTIONS = -std=c11 -pthread -ffp-contract=off -fno-math-errno -fno-trapping-math $(WARNINGS)
DEFINES = -I. -D_GNU_SOURCE -DBLURD_VERSION='"$(VERSION)"'
LIBRARIES = -Wl,--as-needed $(shell pkg-config --libs $(PACKAGES)) -lgif -ldl -lm -pthread

AVX2_OPTIONS := -mavx2 -mfma -mbmi -mbmi2 -mpopcnt
AVX512_OPTIONS := $(AVX2_OPTIONS) -mavx512f -mavx512bw -mavx512dq -mavx512vl
simd_options = $(if $(filter %_avx2.c,$1),$(AVX2_OPTIONS))$(if $(filter %_avx512.c,$1),$(AVX512_OPTIONS))

ifdef SANITIZE
SANITIZE_OPTIONS := -fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer
C_OPTIONS += $(SANITIZE_OPTIONS)
endif

ifeq ($(CUDA),1)
# nvcc may be a wrapper or a link, so ask it where its headers and libraries are.
nvcc_setting = $(shell $(NVCC) --dryrun -x cu /dev/null 2>&1 | sed -n 's/^.. $1=//p' | tr -d '"')
CUDA_INCLUDES := $(patsubst -I%,%,$(call nvcc_setting,INCLUDES)) $(CUDA_EXTRAS:=/include)
CUDA_LIBRARY_PATH := $(call nvcc_setting,LIBRARIES) $(CUDA_EXTRAS:%=-L%/lib)
cuda_has = $(wildcard $(CUDA_INCLUDES:=/$1) /usr/include/$1)
# Machine code for each capability, and PTX of the last, which the driver compiles for a newer GPU.
NVCC_OPTIONS = -std=c++17 -O3 -fmad=false $(if $(WERROR),-Werror all-warnings) \
	$(foreach arch,$(KERNEL_ARCHS),-gencode arch=compute_$(arch),code=sm_$(arch)) \
	-gencode arch=compute_$(lastword $(KERNEL_ARCHS)),code=compute_$(lastword $(KERNEL_ARCHS)) \
	-Xfatbin -compress-all -Xcompiler -Wall,-Wextra,-ffp-contract=off,-fno-exceptions,-fno-threadsafe-statics
DEFINES += -DBLURD_CUDA
C_OPTIONS += $(CUDA_INCLUDES:%=-isystem %)
# The CUDA runtime is static, so that the program starts on a host with no driver.
LIBRARIES += $(CUDA_LIBRARY_PATH) -lcudart_static -ldl -lrt
UNBUILDABLE += gpu/absent.c
else
UNBUILDABLE += gpu/codecs.c $(wildcard gpu/*/*) tests/unit/gpu/% tests/faults/real% bench/kernels% bench/gpu%
endif

MACHINE := $(shell $(CC) -dumpmachine 2>/dev/null || uname -m)
UNBUILDABLE += $(if $(filter x86_64%,$(MACHINE)),,%_sse2.c %_avx2.c %_avx512.c)
UNBUILDABLE += $(if $(filter aarch64%,$(MACHINE)),,%_neon.c)
# Those of the given files that this compiler and toolkit can build.
buildable = $(filter-out $(UNBUILDABLE),$1)

SOURCES := $(wildcard $(MODULES:=/*.c) $(MODULES:=/*/*.c) gpu/*/*.cu)
SOURCES := $(call buildable,$(SOURCES))
OBJECTS := $(SOURCES:%=$(BUILD)/%.o)
LINK = $(CC) $(C_OPTIONS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(LIBRARIES)

# Each compiler's options are kept in a file that its objects depend on, so a change rebuilds them.
OPTIONS_TEXT := $(CC) $(C_OPTIONS) $(CFLAGS) $(DEFINES)
ifneq ($(strip $(file <$(BUILD)/options)),$(strip $(OPTIONS_TEXT)))
.PHONY: $(BUILD)/options
endif
$(BUILD)/options:
	$(shell mkdir -p $(@D))$(file >$@,$(OPTIONS_TEXT))

NVCC_OPTIONS_TEXT := $(NVCC) $(CUDA_INCLUDES) $(NVCC_OPTIONS) $(DEFINES)
ifneq ($(strip $(file <$(BUILD)/nvcc-options)),$(strip $(NVCC_OPTIONS_TEXT)))
.PHONY: $(BUILD)/nvcc-options
endif
$(BUILD)/nvcc-options:
	$(shell mkdir -p $(@D))$(file >$@,$(NVCC_OPTIONS_TEXT))

# The compiler's dependency list leaves out the files that EMBED_FILE names, so sed adds them.
$(BUILD)/%.c.o: %.c $(BUILD)/options
	@mkdir -p $(@D) && echo "  CC    $<"
	@$(CC) $(C_OPTIONS) $(call simd_options,$<) $(CFLAGS) $(DEFINES) $(CPPFLAGS) -MMD -MP -c -o $@ $<
	@sed -n 's|^EMBED_FILE([^"]*"\(.*\)").*|$@: \1\n\1:|p' $< >>$(@:.o=.d)

$(BUILD)/server/pages/playground.c.o: $(wildcard server/playground/*.* server/playground/*/*)

$(BUILD)/%.cu.o: %.cu $(BUILD)/nvcc-options
	@mkdir -p $(@D) && echo "  NVCC  $<"
	@$(NVCC) $(NVCC_OPTIONS) $(DEFINES) -MMD -MP -c -o $@ $<

$(BUILD)/libblurd.a: $(OBJECTS)
	@rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/blurd: $(BUILD)/main.c.o $(BUILD)/libblurd.a
	@echo "  LINK  $@"
	@$(LINK)

-include $(shell find $(BUILD) -name '*.c.d' -o -name '*.cu.d' 2>/dev/null)
