# The manual is installed with the files that it links to, in the layout of the source tree.

manual_patterns = *.md LICENSE docs/*.md docs/*.svg docs/internals/* examples/*.c include/*.h
manual_files = $(patsubst $(srcdir)/%,%,$(wildcard $(addprefix $(srcdir)/,$(manual_patterns))))

.PHONY: install-manual uninstall-manual
install-data-local: install-manual
uninstall-local: uninstall-manual
install-manual:
	$(MKDIR_P) $(foreach folder,$(sort $(dir $(manual_files))),"$(DESTDIR)$(docdir)/$(folder)")
	for file in $(manual_files); do \
		$(INSTALL_DATA) $(srcdir)/$$file "$(DESTDIR)$(docdir)/$$file" || exit; \
	done
uninstall-manual:
	rm -f $(foreach file,$(manual_files),"$(DESTDIR)$(docdir)/$(file)")
