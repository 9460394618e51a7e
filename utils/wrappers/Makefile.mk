# Installed files name each other by relative paths, so that the tree can be moved.
fill_in = $(MKDIR_P) $(@D) && sed \
	-e 's|@version[@]|$(PACKAGE_VERSION)|; s|@dependencies[@]|$(strip $(static_dependencies))|' \
	-e "s|@bin_to_include[@]|$$(realpath -ms --relative-to='$(bindir)' '$(includedir)')|" \
	-e "s|@bin_to_lib[@]|$$(realpath -ms --relative-to='$(bindir)' '$(libdir)')|" \
	-e "s|@lib_to_include[@]|$$(realpath -ms --relative-to='$(libdir)' '$(includedir)')|"
for_c_family = -e 's|@libraries[@]|-lmpi_abi|; s|@options[@]||; s|@link_options[@]||' \
	-e 's|@archives[@]|-l:libmpi_abi.a|'
for_c = -e 's|@language[@]|C|; s|@variable[@]|CC|; s|@compiler[@]|$(CC)|' $(for_c_family)
for_fortran = -e 's|@language[@]|Fortran|; s|@variable[@]|FC|; s|@compiler[@]|$(FC)|' \
	-e 's|@libraries[@]|-lverbena_fortran_nonshared -lverbena_fortran -lmpi_abi|' \
	-e 's|@archives[@]|-l:libverbena_fortran.a -l:libmpi_abi.a|' \
	-e 's|@options[@]|$(FORTRAN_USER_FLAGS)|; s|@link_options[@]|-Wl,--undefined=verbena_register_blocks|'
for_cxx = -e 's|@language[@]|C++|; s|@variable[@]|CXX|; s|@compiler[@]|$(CXX)|' $(for_c_family)

wrapper_template = $(srcdir)/utils/wrappers/wrapper.in
package_template = $(srcdir)/utils/wrappers/library.pc.in
static_template = $(srcdir)/utils/wrappers/static.pc.in

utils/wrappers/mpicc: $(wrapper_template) Makefile
	$(AM_V_GEN)$(fill_in) $(for_c) $(wrapper_template) >$@
utils/wrappers/mpicxx: $(wrapper_template) Makefile
	$(AM_V_GEN)$(fill_in) $(for_cxx) $(wrapper_template) >$@
utils/wrappers/mpifort: $(wrapper_template) Makefile
	$(AM_V_GEN)$(fill_in) $(for_fortran) $(wrapper_template) >$@
utils/wrappers/mpi-fort.pc: $(package_template) Makefile
	$(AM_V_GEN)$(fill_in) $(for_fortran) $(package_template) >$@
utils/wrappers/verbena.pc utils/wrappers/mpi-c.pc: $(package_template) Makefile
	$(AM_V_GEN)$(fill_in) $(for_c) $(package_template) >$@
utils/wrappers/mpi-cxx.pc: $(package_template) Makefile
	$(AM_V_GEN)$(fill_in) $(for_cxx) $(package_template) >$@
utils/wrappers/mpi-c-static.pc: $(static_template) Makefile
	$(AM_V_GEN)$(fill_in) $(for_c) $(static_template) >$@
utils/wrappers/mpi-fort-static.pc: $(static_template) Makefile
	$(AM_V_GEN)$(fill_in) $(for_fortran) $(static_template) >$@

wrappers = utils/wrappers/mpicc utils/wrappers/mpicxx
bin_SCRIPTS += $(wrappers)
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = utils/wrappers/verbena.pc utils/wrappers/mpi-c.pc utils/wrappers/mpi-cxx.pc
dist_man_MANS += utils/wrappers/mpicc.1
CLEANFILES += $(wrappers) $(pkgconfig_DATA)
EXTRA_DIST += utils/wrappers/wrapper.in utils/wrappers/library.pc.in utils/wrappers/static.pc.in

# Other names for installed files, as TARGET:LINK. With libmpi.so, "-lmpi" cannot find another MPI instead.
aliases += \
	mpicxx:$(bindir)/mpic++ mpicxx:$(bindir)/mpiCC \
	mpicc.1:$(mandir)/man1/mpicxx.1 \
	mpirun:$(bindir)/mpiexec mpirun.1:$(mandir)/man1/mpiexec.1 \
	libmpi_abi.so:$(libdir)/libmpi.so

if WITH_FORTRAN
wrappers += utils/wrappers/mpifort
pkgconfig_DATA += utils/wrappers/mpi-fort.pc
aliases += mpifort:$(bindir)/mpif90 mpifort:$(bindir)/mpif77 mpicc.1:$(mandir)/man1/mpifort.1
endif

if WITH_STATIC
pkgconfig_DATA += utils/wrappers/mpi-c-static.pc
if WITH_FORTRAN
pkgconfig_DATA += utils/wrappers/mpi-fort-static.pc
endif
endif

install-data-local:
	for alias in $(aliases); do \
		link="$(DESTDIR)$${alias#*:}"; \
		$(MKDIR_P) "$${link%/*}" && ln -sf "$${alias%%:*}" "$$link" || exit; \
	done
uninstall-local:
	for alias in $(aliases); do rm -f "$(DESTDIR)$${alias#*:}"; done
