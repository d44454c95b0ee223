# make bench [IMAGES="folder file.jpg"] [ARGS="--suites one_core --docs"]: see docs/performance.md.

BENCH_PROGRAMS = $(if $(call cuda_has,npp.h),$(BUILD)/bench/kernels) \
	$(if $(call cuda_has,nvjpeg.h),$(BUILD)/bench/gpu_jpeg)
NODE_MODULES := $(BUILD)/bench/node_modules

$(NODE_MODULES)/ipx:
	npm install --silent --no-save --prefix $(BUILD)/bench sharp@0.35 ipx@4

.PHONY: bench
bench:
	@$(INSTALL_PACKAGES) bench
	+@$(PARALLEL_MAKE) $(BUILD)/blurd $(BENCH_PROGRAMS)
	+@$(MAKE) -s $(NODE_MODULES)/ipx || echo "skipped: sharp and ipx, which need npm and Node.js 20"
	NODE_PATH=$(abspath $(NODE_MODULES)) LD_LIBRARY_PATH=$(CUDA_EXTRAS:=/lib:)$$LD_LIBRARY_PATH \
		$(PYTHON) bench/run.py $(IMAGES) --program $(BUILD)/blurd --out $(BUILD)/results $(ARGS)
