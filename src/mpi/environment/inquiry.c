/* Versions, the processor's name and the clock. */
#include <stdio.h>

#include "base/clock.h"
#include "config.h"
#include "core/runtime.h"
#include "mpi/bodies.h"
#include "mpi/object/strings.h"

vb_status vb_mpi_get_version(int *version, int *subversion)
{
    *version = MPI_VERSION;
    *subversion = MPI_SUBVERSION;
    return VB_OK;
}

vb_status vb_mpi_get_library_version(char *version, int *resultlen)
{
    *resultlen = snprintf(version, MPI_MAX_LIBRARY_VERSION_STRING, "Verbena %s (MPI %d.%d)", PACKAGE_VERSION,
                          MPI_VERSION, MPI_SUBVERSION);
    return VB_OK;
}

vb_status vb_mpi_get_processor_name(char *name, int *resultlen)
{
    *resultlen = vb_string_copy(name, MPI_MAX_PROCESSOR_NAME, vb_runtime.job.host);
    return VB_OK;
}

/* Time counts from the library's loading, so that a double holds nanoseconds for a hundred days. */
static uint64_t origin;

__attribute__((constructor)) static void start_clock(void)
{
    origin = vb_nanoseconds();
}

double vb_mpi_wtime(void)
{
    return (double)(int64_t)(vb_nanoseconds() - origin) * 1e-9;
}

double vb_mpi_wtick(void)
{
    struct timespec resolution;

    clock_getres(CLOCK_MONOTONIC, &resolution);
    return (double)resolution.tv_sec + (double)resolution.tv_nsec * 1e-9;
}
