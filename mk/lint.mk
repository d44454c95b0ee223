# make lint and make format take the whole tree, or FILES="a.c b.py".

RUFF ?= ruff
FILES ?= $(shell find * .ci -type f -not -path 'build/*' -not -path '$(BUILD)/*' \
	-not -path '*/node_modules/*' 2>/dev/null)
LINT_FILES := $(if $(filter lint% format,$(MAKECMDGOALS)),$(FILES))

LINT_C := $(filter %.c %.h %.cu %.cuh,$(LINT_FILES))
LINT_PYTHON := $(filter %.py,$(LINT_FILES))
LINT_SHELL := $(filter %.sh .ci/run packaging/debian/p%,$(LINT_FILES))
LINT_PLAYGROUND := $(filter server/playground/%.js,$(LINT_FILES))
TIDY_STAMPS := $(patsubst %,$(BUILD)/%.tidy,$(call buildable,$(filter %.c,$(LINT_FILES))))

# $(call on_files,command,files) runs the command unless there are none.
on_files = $(if $(strip $2),@echo "  LINT  $1" && $1 $2)

.PHONY: lint lint-layout lint-c lint-python lint-shell lint-playground format
lint: lint-layout lint-python lint-shell lint-playground lint-c

lint-layout:
	$(call on_files,clang-format --dry-run --Werror,$(LINT_C))

lint-c: $(TIDY_STAMPS)

$(BUILD)/%.c.tidy: %.c .clang-tidy $(wildcard */*.h */*/*.h */*/*/*.h */*/*/*/*.h)
	@mkdir -p $(@D) && echo "  TIDY  $<"
	@clang-tidy --quiet $< -- $(C_OPTIONS) $(call simd_options,$<) $(DEFINES) -fno-caret-diagnostics
	@touch $@

lint-python:
	$(call on_files,$(RUFF) check --quiet,$(LINT_PYTHON))
	$(call on_files,$(RUFF) format --quiet --diff,$(LINT_PYTHON))
	$(call on_files,$(PYTHON) -m mypy,$(filter-out tests/%,$(LINT_PYTHON)))

lint-shell:
	$(call on_files,shellcheck,$(LINT_SHELL))

lint-playground:
	$(call on_files,tsc --project,$(if $(LINT_PLAYGROUND),server/playground/jsconfig.json))

format:
	$(call on_files,clang-format -i,$(LINT_C))
	$(call on_files,$(RUFF) check --quiet --select I --fix,$(LINT_PYTHON))
	$(call on_files,$(RUFF) format --quiet,$(LINT_PYTHON))
