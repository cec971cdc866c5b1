# `make fuzz`, and the replay of its finds in `make test`. See docs/fuzzing.md.

.PHONY: fuzz fuzzer

FUZZ_SECONDS ?= 600
FUZZ_TARGETS := $(basename $(notdir $(wildcard tests/fuzz/targets/*.c)))
FUZZ_HARNESS := $(call objects,$(wildcard tests/fuzz/*.c tests/fuzz/targets/*.c))
FUZZ_CFLAGS := $(SANITIZED_CFLAGS) -fsanitize=fuzzer-no-link

fuzz: fuzzer $(BUILD)/fuzz-seeds
	$(QUIET)rm -rf $(BUILD)/fuzz/seeds && $(BUILD)/fuzz-seeds $(BUILD)/fuzz/seeds
	@scripts/run-fuzzer $(BUILD)/fuzz $(FUZZ_SECONDS) $(call only,$(FUZZ_TARGETS))

fuzzer: $(BUILD)/flags | fuzz-packages
	@$(MAKE) $(BUILD)/fuzz/libfuzzer BUILD=$(BUILD)/fuzz CC=clang-22 CFLAGS='$(FUZZ_CFLAGS)'

# The mutators are no part of what is covered.
$(BUILD)/tests/fuzz/driver/%.o: private override CFLAGS := -O2 -g

$(BUILD)/libfuzzer: $(call objects,$(wildcard tests/fuzz/driver/*.c)) $(FUZZ_HARNESS) \
                    $(BUILD)/libptxd.a
	$(call say,LINK,$@)
	$(QUIET)$(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer $^ $(LIBS) -o $@

$(BUILD)/fuzz-seeds: $(call objects,$(wildcard tests/fuzz/seeds/*.c)) $(FUZZ_HARNESS) $(SUPPORT) \
                     | .tools
	$(call say,LINK,$@)
	$(QUIET)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(TEST_LIBS) -o $@

$(BUILD)/tests/unit/fuzz_finds_test: $(FUZZ_HARNESS)
