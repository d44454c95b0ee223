# make install [PREFIX=/usr/local] [DESTDIR=dir]    the programs, models, a manual, a unit and settings
# make uninstall                                    leaves the settings
# make deb                                          $(BUILD)/blurd_VERSION_ARCH.deb

PREFIX ?= /usr/local
SYSCONFDIR ?= $(if $(filter /usr,$(PREFIX)),/etc,$(PREFIX)/etc)
UNITDIR ?= $(PREFIX)/lib/systemd/system
MAINTAINER ?= blurd <blurd@localhost>

INSTALLED_PROGRAM = "$(DESTDIR)$(PREFIX)/bin/blurd"
INSTALLED_HELPER = "$(DESTDIR)$(PREFIX)/bin/blurd-helper"
INSTALLED_MODELS = "$(DESTDIR)$(PREFIX)/share/blurd/models"
INSTALLED_MANUAL = "$(DESTDIR)$(PREFIX)/share/man/man1/blurd.1"
INSTALLED_UNIT = "$(DESTDIR)$(UNITDIR)/blurd.service"
INSTALLED_SETTINGS = "$(DESTDIR)$(SYSCONFDIR)/blurd/blurd.json"

FILL_IN = sed 's|@PREFIX@|$(PREFIX)|g; s|@SYSCONFDIR@|$(SYSCONFDIR)|g; s|@VERSION@|$(VERSION)|g'

$(BUILD)/blurd.1: packaging/blurd.1.in packaging/options.awk $(BUILD)/blurd
	@$(BUILD)/blurd --help | awk -f packaging/options.awk >$@.options
	@$(BUILD)/blurd process --help | sed '1,/^Ops:$$/d; /^$$/,$$d; s/^  \b/.TP\n.B /; s/^ \+/\\\&/' >$@.ops
	@sed -e '/^@OPTIONS@$$/{r $@.options' -e 'd}' -e '/^@OPS@$$/{r $@.ops' -e 'd}' $< >$@

.PHONY: install uninstall deb
install: $(BUILD)/blurd $(BUILD)/blurd.1 models-if-possible
	install -D $(BUILD)/blurd $(INSTALLED_PROGRAM)
	$(if $(HELPER),install $(HELPER) $(INSTALLED_HELPER))
	test ! -e $(MODELS)/NOTICE || install -D -m 644 -t $(INSTALLED_MODELS) $(MODELS)/*
	$(FILL_IN) $(BUILD)/blurd.1 | install -D -m 644 /dev/stdin $(INSTALLED_MANUAL)
	$(FILL_IN) packaging/blurd.service.in | install -D -m 644 /dev/stdin $(INSTALLED_UNIT)
	test -e $(INSTALLED_SETTINGS) || install -D -m 644 packaging/blurd.json $(INSTALLED_SETTINGS)

uninstall:
	rm -f $(INSTALLED_PROGRAM) $(INSTALLED_HELPER) $(INSTALLED_MANUAL) $(INSTALLED_UNIT)
	rm -rf "$(DESTDIR)$(PREFIX)/share/blurd"

# Unlike `make install`, it will not do without the models.
deb:
	@$(INSTALL_PACKAGES) deb
	+@$(MAKE) models
	@rm -rf $(BUILD)/deb
	+@$(PARALLEL_MAKE) install DESTDIR=$(BUILD)/deb/root PREFIX=/usr UNITDIR=/lib/systemd/system
	@packaging/build-deb.sh $(BUILD)/deb $(VERSION) '$(MAINTAINER)'
