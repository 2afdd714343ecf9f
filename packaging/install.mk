# make install, make uninstall and make deb.
PREFIX ?= /usr/local
DEB_FOLDER ?= $(BUILD)

EXAMPLES := $(wildcard plans/*.* validations/*.lua scripts/*.sql scripts/samples/*.*)

# Each entry is SOURCE:DESTINATION, the latter below share/. The examples keep their folders, and so their paths.
SHARED := packaging/batchfix.bash:bash-completion/completions/batchfix \
    packaging/_batchfix:$(if $(filter /usr,$(PREFIX)),zsh/vendor-completions,zsh/site-functions)/_batchfix \
    $(foreach file,$(EXAMPLES),$(file):batchfix/examples/$(file)) \
    $(foreach file,$(wildcard docs/*.md) CHANGELOG.md LICENSE,$(file):doc/batchfix/$(notdir $(file)))
MANUAL_PLACES := man/man1/batchfix.1 man/man5/batchfix-plan.5

.PHONY: install uninstall deb

install: $(BUILD)/batchfix
	install -D -m 755 $< "$(DESTDIR)$(PREFIX)/bin/batchfix"
	@set -e; for pair in $(SHARED); do install -D -m 644 "$${pair%:*}" "$(DESTDIR)$(PREFIX)/share/$${pair#*:}"; done
	@set -e; command -v scdoc >/dev/null || { echo "The manual pages are left out: they need scdoc." >&2; exit; }; \
	for place in $(MANUAL_PLACES); do \
	    text=$$(awk -v program=$< -f packaging/manual.awk "packaging/$${place##*/}.scd"); \
	    page=$$(printf '%s\n' "$$text" | sed 's|@PREFIX@|$(subst _,\\_,$(PREFIX))|' | scdoc); \
	    printf '%s\n' "$$page" | install -D -m 644 /dev/stdin "$(DESTDIR)$(PREFIX)/share/$$place"; \
	done

uninstall:
	$(RM) "$(DESTDIR)$(PREFIX)/bin/batchfix"
	@for pair in $(SHARED) $(MANUAL_PLACES); do $(RM) "$(DESTDIR)$(PREFIX)/share/$${pair#*:}"; done
	@for own in batchfix doc/batchfix; do \
	    [ ! -d "$(DESTDIR)$(PREFIX)/share/$$own" ] || find "$(DESTDIR)$(PREFIX)/share/$$own" -type d -empty -delete; \
	done

deb: $(BUILD)/batchfix
	MAKE="$(MAKE)" packaging/deb $(BUILD) "$(DEB_FOLDER)"
