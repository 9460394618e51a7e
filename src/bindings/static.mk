# The static libraries of --enable-static, for the standard ABI.
#
# Each is a single object, linked in advance from the objects of the shared library. A linker takes from an
# archive only the members that are referred to, and would leave out a file that has nothing but a constructor.
# The internal names are then made local, so that they cannot clash with a program's.

static_dependencies = $(HWLOC_LIBS) $(LIBDW_LIBS) $(PMIX_LIBS) $(VERBS_LIBS) -lm -ldl -pthread

if WITH_STATIC
static_libraries = static/libmpi_abi.a
staticdir = $(libdir)
static_DATA = $(static_libraries)
CLEANFILES += $(static_libraries) $(static_libraries:.a=.o)

pic_objects = $(join $(addsuffix .libs/,$(dir $1)),$(notdir $(1:.lo=.o)))

# $(call archive,OBJECTS,OPTIONS OF OBJCOPY)
archive = $(MKDIR_P) $(@D) && $(CC) -r -nostdlib -o $(@:.a=.o) $1 && \
	$(OBJCOPY) --localize-hidden $2 $(@:.a=.o) && rm -f $@ && $(AR) crs $@ $(@:.a=.o)

# A shared library is initialized before the program, whose own constructors may call MPI, and is finalized
# after it. Priority 100, the last before those that programs may use, keeps that order.
before_the_program = $(foreach name,.init_array .fini_array,--rename-section $(name)=$(name).00100)
all_of_libverbena = -Wl,--whole-archive .libs/libverbena.a -Wl,--no-whole-archive

static/libmpi_abi.a: $(libmpi_abi_la_OBJECTS) libverbena.la
	$(AM_V_GEN)$(call archive,$(call pic_objects,$(libmpi_abi_la_OBJECTS)) $(all_of_libverbena), \
		$(before_the_program))

if WITH_FORTRAN
static_libraries += static/libverbena_fortran.a

# The procedures that are written in Fortran become weak like the rest, so that a profiler can define its own.
static/libverbena_fortran.a: $(libverbena_fortran_la_OBJECTS)
	$(AM_V_GEN)$(call archive,$(call pic_objects,$(libverbena_fortran_la_OBJECTS)), \
		--wildcard --weaken-symbol='mpi_*')
endif
endif
