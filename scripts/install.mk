# `make install`, `make uninstall` and `make deb`. An installed daemon has its own copy of the parts
# of the toolkit that it uses.

.PHONY: install uninstall deb check-install

PREFIX ?= /usr/local
HOME_OF_INSTALLED = $(abspath $(PREFIX))
VERSION = $(shell sed -n 's/.*PTXD_VERSION "\(.*\)"/\1/p' protocol/version.h)

install: all | .tools
	$(call say,COPY,'$(DESTDIR)$(HOME_OF_INSTALLED)')
	$(QUIET)scripts/install-files $(BUILD) '$(TOOLKIT)' '$(HOME_OF_INSTALLED)' '$(DESTDIR)'

uninstall:
	cd '$(DESTDIR)$(HOME_OF_INSTALLED)' && rm -rf bin/ptxd bin/ptxc lib/ptxd share/doc/ptxd \
	    lib/systemd/system/ptxd.service share/man/man1/ptxc.1

deb: | deb-packages
	@rm -rf $(BUILD)/deb
	@$(MAKE) install PREFIX=/usr DESTDIR=$(abspath $(BUILD))/deb
	$(QUIET)scripts/make-deb $(BUILD)/deb $(VERSION) $(BUILD)

check-install:
	+@tests/install/run
