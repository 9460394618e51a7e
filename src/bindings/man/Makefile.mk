# The man pages of the MPI functions. They have a stamp of their own, so that new prose compiles nothing.

man_inputs = \
	src/bindings/generator/man/__init__.py \
	src/bindings/generator/man/__main__.py \
	src/bindings/generator/man/derived.py \
	src/bindings/generator/man/page.py \
	src/bindings/generator/man/prose.py \
	src/bindings/generator/man/synopsis.py \
	src/bindings/man/MPI.3 \
	src/bindings/man/MPIX_GPU_query_support.3 \
	src/bindings/man/MPI_Status_c2f.3 \
	src/bindings/man/MPI_Type_extent.3 \
	src/bindings/man/collective.txt \
	src/bindings/man/communicator.txt \
	src/bindings/man/datatype.txt \
	src/bindings/man/environment.txt \
	src/bindings/man/fault_tolerance.txt \
	src/bindings/man/file.txt \
	src/bindings/man/glossary.txt \
	src/bindings/man/handles.txt \
	src/bindings/man/one_sided.txt \
	src/bindings/man/point_to_point.txt \
	src/bindings/man/process.txt \
	src/bindings/man/tool.txt \
	src/bindings/man/topology.txt

man_pages = generated/man3
write_man_pages = PYTHONPATH=$(srcdir)/src/bindings $(PYTHON) -B -m generator.man

# Without Python, generated/stamp has copied the pages from the tarball.
generated/man_stamp: $(man_inputs) generated/stamp
if HAVE_PYTHON
	$(AM_V_GEN)rm -rf $(man_pages) && $(write_man_pages) $(man_pages) && touch $@
else
	$(AM_V_GEN)touch $@
endif

noinst_DATA = generated/man_stamp
CLEANFILES += generated/man_stamp $(man_pages)/*.3
EXTRA_DIST += $(man_inputs)

.PHONY: install-man-pages uninstall-man-pages
install-data-local: install-man-pages
uninstall-local: uninstall-man-pages
install-man-pages: generated/man_stamp
	$(MKDIR_P) "$(DESTDIR)$(mandir)/man3"
	$(INSTALL_DATA) $(man_pages)/*.3 "$(DESTDIR)$(mandir)/man3"
uninstall-man-pages: generated/man_stamp
	for page in $(man_pages)/*.3; do rm -f "$(DESTDIR)$(mandir)/man3/$${page##*/}"; done
