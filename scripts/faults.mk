# The allocator that tests/e2e/allocation_test.c preloads. It runs before any sanitizer is ready.

export PTXD_SHORTAGE_LIBRARY := $(abspath $(BUILD)/shortage.so)

$(BUILD)/shortage.so: $(wildcard tests/faults/shortage.*) $(BUILD)/flags
	$(call say,LINK,$@)
	$(QUIET)$(CC) $(SOURCE_FLAGS) -O2 -fPIC -shared tests/faults/shortage.c -o $@

$(BUILD)/tests/e2e/allocation_test.run: $(BUILD)/shortage.so
