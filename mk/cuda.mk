# Decides whether to build with CUDA, and sets CUDA (1 or 0), NVCC and KERNEL_ARCHS.
# scripts/choose-cuda.sh has the rules.

# Toolkits to try after the nvcc on PATH. Of those with a version, the newest comes first.
CUDA_ROOTS ?= $(CUDA_HOME) /usr/local/cuda $(shell ls -drv /usr/local/cuda-* 2>/dev/null) /opt/cuda

# Exported, since `make run` and `make deb` build in a second make that has other goals.
ifneq ($(filter install deb,$(MAKECMDGOALS)),)
CUDA_PURPOSE := package
else ifneq ($(filter run test unit-tests http-tests bench pictures,$(MAKECMDGOALS)),)
CUDA_PURPOSE ?= here
else
CUDA_PURPOSE ?= any
endif
export CUDA_PURPOSE

# An empty NVCC means that there is none.
ifneq ($(origin NVCC),undefined)
ifeq ($(NVCC),)
CUDA ?= 0
endif
endif
# These goals compile nothing.
ifeq ($(filter-out clean help uninstall format,$(or $(MAKECMDGOALS),all)),)
override CUDA := 0
endif

ifneq ($(filter undefined,$(origin CUDA))$(filter 1,$(CUDA)),)
shell_quote = '$(subst ','\'',$1)'
CUDA_CHOICE := $(shell $(foreach name,CUDA NVCC CUDA_ARCHS CUDA_ROOTS,$(name)=$(call shell_quote,$($(name)))) \
	scripts/choose-cuda.sh $(CUDA_PURPOSE))
CUDA_REMARK := $(wordlist 4,$(words $(CUDA_CHOICE)),$(CUDA_CHOICE))

ifeq ($(firstword $(CUDA_CHOICE)),cuda)
CUDA := 1
override NVCC := $(or $(NVCC),$(word 2,$(CUDA_CHOICE)))
comma := ,
KERNEL_ARCHS := $(subst $(comma), ,$(word 3,$(CUDA_CHOICE)))
else ifeq ($(firstword $(CUDA_CHOICE)),cpu)
CUDA := 0
else
$(error $(or $(CUDA_REMARK),scripts/choose-cuda.sh failed))
endif

# A second make does not repeat what the first has said.
ifneq ($(CUDA_REMARK),$(CUDA_REMARK_SHOWN))
$(info $(CUDA_REMARK))
endif
export CUDA_REMARK_SHOWN := $(CUDA_REMARK)
endif
