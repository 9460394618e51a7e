/* Fills MPI_INFO_ENV and its copies. */
#include "mpi/init/env_info.h"

#include <errno.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/text.h"
#include "core/runtime.h"
#include "mpi/bodies.h"
#include "mpi/object/memory_kinds.h"

static const struct {
    int level;
    const char *name;
} thread_levels[] = {
    {MPI_THREAD_SINGLE, "MPI_THREAD_SINGLE"},
    {MPI_THREAD_FUNNELED, "MPI_THREAD_FUNNELED"},
    {MPI_THREAD_SERIALIZED, "MPI_THREAD_SERIALIZED"},
    {MPI_THREAD_MULTIPLE, "MPI_THREAD_MULTIPLE"},
};

const char *vb_thread_level_name(int level)
{
    for (size_t i = 0; i < vb_length_of(thread_levels); i++)
        if (thread_levels[i].level == level)
            return thread_levels[i].name;
    return NULL;
}

int vb_thread_level_named(const char *name)
{
    for (size_t i = 0; i < vb_length_of(thread_levels); i++)
        if (vb_text_is(vb_text_of(name), thread_levels[i].name))
            return thread_levels[i].level;
    return MPI_UNDEFINED;
}

static vb_status describe_command(struct vb_info *info, int argc, char *const *argv)
{
    char line[MPI_MAX_INFO_VAL];
    size_t length = 0;
    vb_status status =
        vb_info_print(info, "command", "%s", argv && argc > 0 && argv[0] ? argv[0] : program_invocation_name);

    for (int i = 1; argv && i < argc && argv[i - 1] && argv[i] && length < sizeof line; i++)
        length += snprintf(line + length, sizeof line - length, "%s%s", i > 1 ? " " : "", argv[i]);
    return status || !length ? status : vb_info_set(info, "argv", line);
}

/* What is the same before MPI_Init and after it. */
static vb_status describe_process(struct vb_info *info, int argc, char *const *argv)
{
    char directory[MPI_MAX_INFO_VAL];
    struct utsname system;
    vb_status status = describe_command(info, argc, argv);

    uname(&system);
    if (!status)
        status = vb_info_set(info, "host", system.nodename);
    if (!status)
        status = vb_info_set(info, "arch", system.machine);
    if (!status && getcwd(directory, sizeof directory))
        status = vb_info_set(info, "wdir", directory);
    if (!status)
        status = vb_info_set(info, "mpi_initial_errhandler", vb_errhandler_name(vb_initial_errhandler()));
    if (!status)
        status = vb_info_set(info, "mpi_memory_alloc_kinds", vb_memory_kinds_of(NULL));
    return status;
}

vb_status vb_env_info_fill(int argc, char *const *argv, int thread_level)
{
    vb_status status = describe_process(&vb_environment_info, argc, argv);

    if (!status)
        status = vb_info_print(&vb_environment_info, "maxprocs", "%u", vb_runtime.job.size);
    if (!status)
        status =
            vb_info_print(&vb_environment_info, "verbena_ranks_per_cpu", "%u", vb_runtime.job.ranks_per_cpu);
    return status ? status
                  : vb_info_set(&vb_environment_info, "thread_level", vb_thread_level_name(thread_level));
}

vb_status vb_mpi_info_create_env(int argc, char **argv, struct vb_info **info)
{
    vb_status status = vb_info_create(info);

    return status ? status : vb_info_release_on_error(info, describe_process(*info, argc, argv));
}
