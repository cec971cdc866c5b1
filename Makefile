# Builds ptxd. docs/building.md lists the targets and variables. Sources are found by wildcard, so
# a new file needs no line here.

BUILD ?= build
CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong
SANITIZED_CFLAGS := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined \
                    -fno-sanitize-recover=all

ifeq ($(MAKELEVEL),0)
MAKEFLAGS += --jobs=$(shell nproc) --no-print-directory
endif
MAKEFLAGS += --no-builtin-rules
.DELETE_ON_ERROR:
.PHONY: all run farm test suite sanitized-suite bench certify sweep packages tools clean always

# Commands are shown in full with V=1.
QUIET := $(if $(V),,@)
say = $(if $(V),@:,@printf '%-6s %s\n' $(1) $(2))

# Those of the names that have $(ONLY) in them.
only = $(if $(ONLY),$(foreach name,$(1),$(if $(findstring $(ONLY),$(name)),$(name))),$(1))

# A folder with include/ and lib/: the machine's toolkit, or else .toolkit/, which is fetched below.
FOUND_TOOLKIT := $(shell CUDA_HOME='$(CUDA_HOME)' scripts/find-toolkit)
TOOLKIT := $(or $(FOUND_TOOLKIT),$(CURDIR)/.toolkit)

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes \
            -Wmissing-prototypes -Wvla -Wundef
SOURCE_FLAGS := -std=c23 -D_GNU_SOURCE -I. -isystem '$(TOOLKIT)/include' \
                -DPTXD_TOOLKIT='"$(TOOLKIT)"' -DPTXD_TOOLS='"$(CURDIR)/.tools"' $(WARNINGS)
LIBS := -Wl,--as-needed -lmicrohttpd -lsqlite3 -lhiredis -ljansson -lseccomp -lcrypto -ldl -lm -pthread
# Where a bundle keeps those libraries. An RPATH also covers what they need in turn.
LIBS += -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../lib/ptxd/system'
# Only tests link NVRTC. It opens its builtins by name, which an RPATH covers and a RUNPATH does not.
TEST_LIBS := $(LIBS) -lcmocka -lcurl '$(TOOLKIT)/lib/libnvrtc.so.13' \
             -Wl,--disable-new-dtags,-rpath,'$(TOOLKIT)/lib'

objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
SOURCES := $(sort $(shell find $(wildcard client core protocol server tests) -name '*.c'))
LIBRARY_SOURCES := $(filter-out server/main.c client/% tests/%,$(SOURCES))
SHIMS := $(sort $(shell find server/compiler/shims -type f))
ASSETS := $(sort $(wildcard examples/*.json protocol/openapi.json server/playground/*))
SUPPORT := $(call objects,$(wildcard tests/support/*.c)) $(BUILD)/libptxd.a
TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/e2e/*_test.c tests/unit/*_test.c))
CERTIFY := $(if $(wildcard tests/certify/*.c),$(BUILD)/certify)

all: $(BUILD)/ptxd $(BUILD)/ptxc

run: all
	$(BUILD)/ptxd $(ARGS)

farm: all | test-packages
	deploy/local-farm $(ARGS)

clean:
	rm -rf $(BUILD)

# What the machine lacks

# Servers that tests and benchmarks start: the machine's own, or else those that make unpacked.
export PATH := $(PATH):/usr/sbin:$(CURDIR)/.programs

packages:
	@scripts/install-packages build

PACKAGE_GROUPS := $(addsuffix -packages,test bench fuzz lint deb dist web browser)
.PHONY: $(PACKAGE_GROUPS)
$(PACKAGE_GROUPS): %-packages: | packages
	@scripts/install-packages $*

.toolkit/include/nvrtc.h: scripts/toolkit-requirements.txt | packages
	@scripts/fetch-toolkit $< .toolkit

FETCH_TOOLS = CC='$(CC)' scripts/fetch-tools scripts/tool-requirements.txt '$(TOOLKIT)' .tools
.tools: scripts/tool-requirements.txt | $(BUILD)/flags
	@$(FETCH_TOOLS)

tools: $(BUILD)/flags
	@$(FETCH_TOOLS)

# Programs

# Each file changes only when its text does, so what depends on it is rebuilt just then.
$(BUILD)/flags: export TEXT = $(CC) $(SOURCE_FLAGS) $(CFLAGS) $(LDFLAGS)
$(BUILD)/members: export TEXT = $(LIBRARY_SOURCES) $(SHIMS) $(ASSETS)
$(BUILD)/flags: $(if $(FOUND_TOOLKIT),,.toolkit/include/nvrtc.h) | packages
$(BUILD)/flags $(BUILD)/members: always
	@mkdir -p $(@D)
	@printf '%s\n' "$$TEXT" | cmp -s - $@ || printf '%s\n' "$$TEXT" > $@

$(BUILD)/%.o: %.c $(BUILD)/flags
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(QUIET)$(CC) $(SOURCE_FLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/shim_files.o: EMBED = server/compiler/shims.h shim_files server/compiler/shims/ $(SHIMS)
$(BUILD)/shim_files.o: server/compiler/compiler.h $(SHIMS)
$(BUILD)/assets.o: EMBED = server/front/assets.h assets '' $(ASSETS)
$(BUILD)/assets.o: server/front/assets.h $(ASSETS)
$(BUILD)/shim_files.o $(BUILD)/assets.o: scripts/embed-files $(BUILD)/members $(BUILD)/flags
	$(call say,EMBED,$@)
	$(QUIET)scripts/embed-files $(EMBED) > $(@:.o=.c)
	$(QUIET)$(CC) $(SOURCE_FLAGS) $(CFLAGS) -c $(@:.o=.c) -o $@

$(BUILD)/libptxd.a: $(call objects,$(LIBRARY_SOURCES)) $(BUILD)/shim_files.o $(BUILD)/assets.o \
                    $(BUILD)/members
	$(QUIET)rm -f $@ && $(AR) qcs $@ $(filter %.o,$^)

$(BUILD)/ptxd: $(BUILD)/server/main.o $(BUILD)/libptxd.a | .tools
$(BUILD)/ptxc: $(call objects,$(wildcard client/*.c)) $(BUILD)/libptxd.a
$(BUILD)/ptxc: LIBS += -lcurl
$(BUILD)/ptxd $(BUILD)/ptxc:
	$(call say,LINK,$@)
	$(QUIET)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

$(TESTS): %: %.o $(SUPPORT) | .tools
$(BUILD)/bench: $(call objects,$(wildcard tests/bench/*.c)) $(SUPPORT)
$(BUILD)/sweep: $(call objects,$(wildcard tests/sweep/*.c)) $(SUPPORT)
$(BUILD)/certify: $(call objects,$(wildcard tests/certify/*.c)) $(SUPPORT)
$(BUILD)/certify: TEST_LIBS += '$(TOOLKIT)/lib/libnvJitLink.so.13'
$(TESTS) $(BUILD)/bench $(BUILD)/certify $(BUILD)/sweep:
	$(call say,LINK,$@)
	$(QUIET)$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(filter %.a,$^) $(TEST_LIBS) -o $@

# Tests

export PTXD := $(abspath $(BUILD)/ptxd)
RUNS := $(addsuffix .run,$(TESTS) $(CERTIFY) $(BUILD)/sweep)
export PTXC := $(abspath $(BUILD)/ptxc)
.PHONY: $(RUNS)

# The two halves share the cores, so what both need is fetched first.
test: $(BUILD)/flags | test-packages .tools
	@$(MAKE) --keep-going sanitized-suite suite

# NVRTC would fill the default quarantine many times over, at a cost of a tenth of the time.
sanitized-suite:
	@ASAN_OPTIONS=quarantine_size_mb=32:malloc_context_size=8 \
	    $(MAKE) suite BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZED_CFLAGS)'

suite: $(call only,$(RUNS))
	$(if $^,,$(error no test program has "$(ONLY)" in its name))

$(BUILD)/certify.run $(BUILD)/sweep.run: RUN_ARGS := --sample
$(filter $(BUILD)/tests/e2e/%,$(RUNS)): $(BUILD)/ptxd $(BUILD)/ptxc | test-packages
$(RUNS): %.run: %
	@scripts/run-test $< $(RUN_ARGS)

bench: $(BUILD)/bench $(BUILD)/ptxd $(BUILD)/ptxc | bench-packages
	$< $(ARGS)

certify: $(BUILD)/certify
	$< $(ARGS)

sweep: $(BUILD)/sweep
	$< $(ARGS)

include $(sort $(wildcard scripts/*.mk))
-include $(patsubst %.c,$(BUILD)/%.d,$(SOURCES))
