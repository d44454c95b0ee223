# make run    build and start the server        make test    build and run the tests
#
# BUILD=dir            where everything built goes
# CUDA=0               build without CUDA even though nvcc is there
# CUDA_ARCHS="90"      build for these compute capabilities only
# CUDA_EXTRAS=dir      look here too for nvJPEG and NPP (dir/include and dir/lib)
# SANITIZE=address,undefined or thread

VERSION := 0.1.0
BUILD ?= build
PYTHON ?= /usr/bin/python3

.DEFAULT_GOAL := all
MAKEFLAGS += --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:

include mk/build.mk
include $(filter-out mk/build.mk,$(sort $(wildcard mk/*.mk)))

.PHONY: all clean
all: $(BUILD)/blurd

clean:
	rm -rf $(BUILD)
