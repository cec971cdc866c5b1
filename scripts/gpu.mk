# The stand-in driver, the check for a machine that has a GPU, and the bundles that carry it there.

.PHONY: gpu-check dist dist-full

STAND_IN_SOURCES := $(wildcard tests/gpu/stand_in/*.c) server/gpu/cubin.c core/base/arena.c \
                    core/base/vec.c
export PTXD_STAND_IN := $(abspath $(BUILD)/stand-in.so)
export PTXD_GPU_CHECK := $(abspath $(BUILD)/gpu-check)

$(BUILD)/stand-in.so: $(STAND_IN_SOURCES) $(wildcard tests/gpu/stand_in/*.h server/gpu/*.h) \
                      $(BUILD)/flags
	$(call say,LINK,$@)
	$(QUIET)$(CC) $(SOURCE_FLAGS) $(CFLAGS) $(LDFLAGS) -fPIC -shared -Wl,-Bsymbolic \
	    $(STAND_IN_SOURCES) -o $@

$(BUILD)/gpu-check: $(call objects,$(wildcard tests/gpu/*.c)) $(SUPPORT)
	$(call say,LINK,$@)
	$(QUIET)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -lcmocka -lcurl -o $@

$(BUILD)/tests/e2e/gpu_pool_test.run bench: $(BUILD)/stand-in.so
$(BUILD)/tests/e2e/gpu_check_test.run: $(BUILD)/stand-in.so $(BUILD)/gpu-check

dist dist-full: all $(BUILD)/gpu-check | dist-packages
	@scripts/make-dist $(BUILD) $(BUILD)/$(@:dist%=ptxd%).tar.xz $(if $(filter %-full,$@),'$(TOOLKIT)')

# With BUNDLE=FILE it builds and fetches nothing.
ifdef BUNDLE
gpu-check:
	@mkdir -p $(BUILD)/bundle && rm -rf $(BUILD)/bundle/ptxd && tar -xf '$(BUNDLE)' -C $(BUILD)/bundle
	$(BUILD)/bundle/ptxd/gpu-check $(ARGS)
else
gpu-check: $(BUILD)/gpu-check $(BUILD)/ptxd
	$< $(ARGS)
endif
