# make run         install what is missing, build, and start the server (PORT=8080, ARGS=--flags)
# make test        the same, then run the unit and HTTP tests
# make check       build without CUDA and run the quick tests; `make test` installs their packages
# make             only build
# make models      fetch the models that find faces and people, with npm, as run and test do
# make install, make uninstall, make deb         see mk/package.mk
# make lint, make format, make fuzz              see mk/lint.mk and mk/fuzz.mk
#
# BUILD=dir        where everything built goes
# CUDA=0           build without CUDA; CUDA=1 builds with it or fails
# NVCC=path        build with this nvcc or fail
# CUDA_ROOTS=dirs  toolkits to try when the nvcc on PATH is missing or unusable
# CUDA_ARCHS="90"  build for these compute capabilities; scripts/choose-cuda.sh has the defaults
# CUDA_EXTRAS=dir  look here too for the benchmarks' nvJPEG and NPP (dir/include and dir/lib)
# WITHOUT="heif"   leave out these of heif, avif, tiff, jxl, stb and metadata
# SANITIZE=address,undefined or thread
# WERROR=1         make warnings errors

VERSION := 0.3.0
BUILD ?= build
PYTHON ?= /usr/bin/python3

.DEFAULT_GOAL := all
MAKEFLAGS += --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:

# Targets that install packages go on in a second make, so that it sees what they installed.
INSTALL_PACKAGES = scripts/install-packages.sh build helper $(WANTED_LIBRARIES) $(if $(filter 1,$(CUDA)),cuda)
PARALLEL_MAKE = $(MAKE) $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

FIRST_MAKEFILES := mk/cuda.mk mk/nvdec.mk mk/build.mk mk/helper.mk
include $(FIRST_MAKEFILES)
include $(filter-out $(FIRST_MAKEFILES),$(sort $(wildcard mk/*.mk)))

.PHONY: all run clean help
all: $(BUILD)/blurd
	@:

run:
	@$(INSTALL_PACKAGES) run
	+@$(PARALLEL_MAKE) all
	@$(INSTALL_NPM) || true
	+@$(MAKE) models-if-possible
	@port=$${BLURD_PORT:-$${PORT:-8080}}; \
	printf '\n%s\n\n    %s\n\n' \
		"Open http://localhost:$$port/, or paste this into another terminal:" \
		"curl -sS --fail-with-body --data-binary '@$$PWD/server/playground/sample.jpg' 'localhost:$$port/blur?sigma=6' > blurred.png || { cat blurred.png; rm blurred.png; }"
	@exec $(BUILD)/blurd $(ARGS)

clean:
	rm -rf $(BUILD)

help:
	@sed -n '/^$$/q; s/^# \?//p' Makefile
