# What a shell needs of an installation: completion and a modulefile.

completiondir = $(datadir)/bash-completion/completions
dist_pkgdata_DATA = utils/shell/completion.sh
to_completion = ../../$(PACKAGE)/completion.sh
aliases += $(foreach name,mpirun mpiexec verbena-bench verbena-info,$(to_completion):$(completiondir)/$(name))

EXTRA_DIST += utils/shell/modulefile.in
aliases += ../../$(PACKAGE)/slurm/modulefile:$(datadir)/modulefiles/$(PACKAGE)/$(VERSION)

# It is filled in when it is installed, since "make install prefix=..." may choose the folders.
.PHONY: install-modulefile uninstall-modulefile
install-data-local: install-modulefile
uninstall-local: uninstall-modulefile
install-modulefile:
	$(MKDIR_P) "$(DESTDIR)$(slurmdir)"
	sed -e 's|@version[@]|$(VERSION)|' \
		$(foreach name,prefix bindir libdir datadir mandir,-e 's|@$(name)[@]|$($(name))|') \
		$(srcdir)/utils/shell/modulefile.in >"$(DESTDIR)$(slurmdir)/modulefile"
	chmod 644 "$(DESTDIR)$(slurmdir)/modulefile"
uninstall-modulefile:
	rm -f "$(DESTDIR)$(slurmdir)/modulefile"
