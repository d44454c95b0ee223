# make models      puts the models that find faces and people in $(BUILD)/models, with npm

MODELS := $(BUILD)/models
# Unit tests find them by this, since blurd's own rule goes by where the program is.
export TEST_MODELS ?= $(abspath $(MODELS))

# An npm from outside the system's packages will do.
INSTALL_NPM = command -v npm >/dev/null || scripts/install-packages.sh npm

.PHONY: models models-if-possible
models:
	@$(INSTALL_NPM)
	@scripts/fetch-models.sh $(MODELS)

# Everything else works without them, and the script says why they are missing.
models-if-possible:
	@scripts/fetch-models.sh $(MODELS) || true

unit-tests http-tests bench: | models-if-possible

# Runs and times a network by itself, for the tests and benchmarks that compare it with onnxruntime.
$(BUILD)/bench/networks: $(BUILD)/bench/networks.c.o $(BUILD)/libblurd.a
	@echo "  LINK  $@"
	@$(LINK)

BENCH_PROGRAMS += $(BUILD)/bench/networks
test-programs http-tests: $(BUILD)/bench/networks
