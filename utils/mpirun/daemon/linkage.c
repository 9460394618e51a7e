/* Tells from a program's libraries which MPI it was built for, and has it load our libraries of that ABI.
 * Started as it is, it would not find its launcher, and every process would take itself for rank 0. */
#include "mpirun/daemon/daemon.h"

#include "config.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SONAMES_MAX = 8 };

static const struct other_abi {
    const char *name; /* for --abi, and of our folder */
    const char *libraries_of;
    const char *sonames[SONAMES_MAX];
    size_t preloaded; /* so many of the first sonames are those of conda's build */
} other_abis[ABIS] = {
    /* After upstream's names, which Intel MPI shares, come Debian's and then those of MVAPICH 4. */
    [ABI_MPICH] = {"mpich",
                   "MPICH, MVAPICH or Intel MPI",
                   {"libmpi.so.12", "libmpifort.so.12", "libmpich.so.12", "libmpichfort.so.12", "libmpi.so.0",
                    "libmpifort.so.0"},
                   2},
    [ABI_OMPI] = {"ompi",
                  "Open MPI",
                  {"libmpi.so.40", "libmpi_mpifh.so.40", "libmpi_usempi_ignore_tkr.so.40",
                   "libmpi_usempif08.so.40", "libmpi_cxx.so.40"},
                  5},
};

/* A file's name may go on after the soname, as libmpi.so.40.30.4 does. */
static bool has_soname(const char *library, const char *soname)
{
    return starts_with(library, soname) && (!library[strlen(soname)] || library[strlen(soname)] == '.');
}

/* ABI_AUTO for a library that is no MPI, and ABI_ANY for an MPI whose ABI we lack. */
static enum abi abi_of(const char *library)
{
    for (enum abi abi = 0; abi < ABIS; abi++)
        for (const char *const *soname = other_abis[abi].sonames; *soname; soname++)
            if (has_soname(library, *soname))
                return abi;
    if (starts_with(library, "libmpi_abi.so.") || starts_with(library, "libverbena_fortran.so."))
        return ABI_NATIVE;
    return starts_with(library, "libmpi.so.") || starts_with(library, "libmpi_mpifh.so.") ? ABI_ANY
                                                                                          : ABI_AUTO;
}

const char *linkage_abi_name(const char *library)
{
    return other_abis[abi_of(library)].name;
}

/* NULL if there is none. A program that names both ours and another is taken for the other's. */
static const char *find_mpi(const struct strings *libraries)
{
    const char *found = NULL;

    for (size_t i = 0; i < libraries->count; i++)
        if (abi_of(libraries->items[i]) != ABI_AUTO && (!found || abi_of(found) == ABI_NATIVE))
            found = libraries->items[i];
    return found;
}

static bool lacks_mpich_cxx(const struct libraries *libraries)
{
    for (size_t i = 0; i < libraries->missing.count; i++)
        if (starts_with(libraries->missing.items[i], "libmpicxx.so.") ||
            starts_with(libraries->missing.items[i], "libmpichcxx.so."))
            return true;
    return false;
}

/* Either may be NULL or empty. */
static void set_joined(struct strings *environment, const char *name, const char *first, const char *second)
{
    variable_format(environment, "%s=%s%s%s", name, first ? first : "",
                    first && *first && second && *second ? ":" : "", second ? second : "");
}

/* LD_LIBRARY_PATH redirects Debian's programs. conda's have an RPATH, which takes precedence over that, so
 * the libraries are also preloaded. They go after the user's own, since a profiler must come before
 * them and a sanitizer before everything. LD_PRELOAD cannot hold a path with a space in it. */
static vb_status redirect_to_us(struct strings *environment, const struct other_abi *abi, bool with_cxx)
{
    char *relative =
        format_string("%.*s/" BIN_TO_LIB "/verbena/%s",
                      (int)(strrchr(tree.executable, '/') - tree.executable), tree.executable, abi->name);
    char *folder = realpath(relative, NULL);

    free(relative);
    if (!folder)
        return vb_fail(EXIT_NOT_RUNNABLE,
                       "the program needs the ABI of %s, without which Verbena on %s was built",
                       abi->libraries_of, tree.host);
    for (size_t i = 0; i < abi->preloaded; i++) {
        char *library = format_string("%s/%s", folder, abi->sonames[i]);

        if (!strchr(library, ' ') && access(library, R_OK) == 0)
            set_joined(environment, "LD_PRELOAD", variable_get(environment, "LD_PRELOAD"), library);
        free(library);
    }
    char *folders = with_cxx ? format_string("%s:%s/cxx", folder, folder) : copy_string(folder);
    set_joined(environment, "LD_LIBRARY_PATH", folders, variable_get(environment, "LD_LIBRARY_PATH"));
    free(folders);
    free(folder);
    return VB_OK;
}

static bool is_redirected(const struct strings *environment, const struct other_abi *abi)
{
    const char *path = variable_get(environment, "LD_LIBRARY_PATH");
    const char *preload = variable_get(environment, "LD_PRELOAD");
    char *folder = format_string("verbena/%s", abi->name);
    bool mentioned = (path && strstr(path, folder)) || (preload && strstr(preload, folder));

    free(folder);
    return mentioned;
}

/* Checks the user's choice against the program's MPI library, and makes the choice if the user has not. */
static vb_status choose(const struct command *command, const char *library, enum abi *abi)
{
    enum abi found = library ? abi_of(library) : ABI_NATIVE;
    const struct other_abi *other = &other_abis[found];

    if (found == ABI_ANY)
        return vb_fail(
            EXIT_NOT_RUNNABLE,
            "%s is built for a version of Open MPI (%s) whose binary interface Verbena lacks; it has "
            "that of 4.0 to 5.0. Rebuild it with Verbena's mpicc",
            command->executable, library);
    if (found == ABI_NATIVE || found == *abi || is_redirected(&command->environment, other))
        return VB_OK;
    if (*abi != ABI_AUTO)
        return vb_fail(EXIT_NOT_RUNNABLE,
                       "%s is built for %s (%s). To run it on Verbena as it is, leave out --abi %s",
                       command->executable, other->libraries_of, library,
                       *abi == ABI_NATIVE ? "native" : other_abis[*abi].name);
    *abi = found;
    return VB_OK;
}

vb_status linkage_prepare(struct command *command, enum abi abi)
{
    struct libraries libraries = libraries_named_by(command);
    const char *library = find_mpi(&libraries.names);
    vb_status status = VB_OK;

    /* The MPI may be a library's, as OpenFOAM's is, and so may MPICH's C++ library. Finding out costs a
     * process. */
    if (abi != ABI_ANY && abi != ABI_NATIVE && (!library || abi_of(library) == ABI_MPICH))
        libraries_add_indirect(&libraries, command);
    if (abi != ABI_ANY)
        status = choose(command, find_mpi(&libraries.names), &abi);
    if (status == VB_OK && other_abis[abi].name)
        status = redirect_to_us(&command->environment, &other_abis[abi], lacks_mpich_cxx(&libraries));
    command->may_load_foreign_mpi = (abi == ABI_AUTO || abi == ABI_NATIVE) && !find_mpi(&libraries.names);
    libraries_free(&libraries);
    return status;
}
