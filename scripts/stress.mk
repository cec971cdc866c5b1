# `make stress`, and the sample of it that `make test` runs.

.PHONY: stress $(BUILD)/stress.run

$(BUILD)/stress: $(call objects,$(wildcard tests/stress/*.c)) $(SUPPORT)
	$(call say,LINK,$@)
	$(QUIET)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -lcmocka -lcurl -o $@

stress: $(BUILD)/stress $(BUILD)/ptxd
	$< $(ARGS)

$(BUILD)/stress.run: $(BUILD)/stress $(BUILD)/ptxd
	@scripts/run-test $< --sample

suite: $(call only,$(BUILD)/stress.run)
