# `make openapi-check` and `make playground-check`. They need Python packages and a browser, so they
# are not part of `make test`.

.PHONY: openapi-check playground-check

WEB_PYTHON := $(BUILD)/venv/bin/python

$(BUILD)/venv/installed: tests/web/requirements.txt | web-packages
	python3 -m venv $(@D)
	$(WEB_PYTHON) -m pip install --quiet --requirement $<
	@touch $@

openapi-check: $(BUILD)/ptxd $(BUILD)/venv/installed
	$(WEB_PYTHON) -B tests/web/openapi_check.py $(ARGS)

playground-check: $(BUILD)/ptxd $(BUILD)/venv/installed | browser-packages
	SCREENSHOTS=$(BUILD)/screenshots $(WEB_PYTHON) -B tests/web/playground_check.py $(ARGS)
