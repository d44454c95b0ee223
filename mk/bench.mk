# make bench [IMAGES="folder file.jpg"] [ARGS="--suites one_core --docs"]: see docs/performance.md.

BENCH_PROGRAMS = $(if $(call cuda_has,npp.h),$(BUILD)/bench/kernels) \
	$(if $(call cuda_has,nvjpeg.h),$(BUILD)/bench/gpu_jpeg)
SHARP := $(BUILD)/bench/node_modules/sharp

$(SHARP):
	npm install --silent --no-save --prefix $(BUILD)/bench sharp@0.35

.PHONY: bench
bench:
	@$(INSTALL_PACKAGES) bench
	+@$(PARALLEL_MAKE) $(BUILD)/blurd $(BENCH_PROGRAMS)
	+@$(MAKE) -s $(SHARP) || echo "skipped: sharp, which needs npm and Node.js 20"
	NODE_PATH=$(abspath $(dir $(SHARP))) LD_LIBRARY_PATH=$(CUDA_EXTRAS:=/lib:)$$LD_LIBRARY_PATH \
		$(PYTHON) bench/run.py $(IMAGES) --program $(BUILD)/blurd --out $(BUILD)/results $(ARGS)
