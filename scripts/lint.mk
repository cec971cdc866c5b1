# `make lint` and `make format`. A file that passed leaves a stamp, so a rerun checks only changes.

.PHONY: lint lint-files format

LINT := $(BUILD)/lint
C_FILES := $(filter-out $(SHIMS),$(SOURCES) $(shell find $(wildcard client core protocol server tests) -name '*.h'))
SHELL_SCRIPTS := .ci/run $(shell grep -rlI '^\#!/bin/sh' scripts deploy tests)
STAMPS := $(C_FILES:%=$(LINT)/%.style) $(SOURCES:%=$(LINT)/%.tidy) $(SHELL_SCRIPTS:%=$(LINT)/%.shell)

lint:
	@$(MAKE) --keep-going --output-sync lint-files

lint-files: $(call only,$(STAMPS))

$(LINT)/%.style: % .clang-format scripts/check-layers docs/architecture.md | lint-packages
	$(QUIET)clang-format-22 --dry-run --Werror $<
	$(QUIET)scripts/check-layers $<
	@mkdir -p $(@D) && touch $@

$(LINT)/%.tidy: % .clang-tidy $(BUILD)/flags | lint-packages
	$(call say,LINT,$<)
	@mkdir -p $(@D)
	$(QUIET)$(CC) $(SOURCE_FLAGS) $(CFLAGS) -g0 -Werror -MMD -MP -MT $@ -MF $@.d -S $< -o /dev/null
	$(QUIET)clang-tidy-22 --quiet $< -- $(SOURCE_FLAGS) -fno-caret-diagnostics
	@touch $@

$(LINT)/%.shell: % | lint-packages
	$(QUIET)shellcheck $<
	@mkdir -p $(@D) && touch $@

format: | lint-packages
	$(QUIET)clang-format-22 -i $(call only,$(C_FILES))

-include $(SOURCES:%=$(LINT)/%.tidy.d)
