/* How the process was started, in the words of MPI_INFO_ENV. */
#pragma once

#include "mpi/environment/info.h"

/* `argv` may be NULL. */
vb_status vb_describe_start(struct vb_info *info, int argc, char *const *argv);

/* "MPI_THREAD_SINGLE" and so on; NULL for any other number. */
const char *vb_thread_level_name(int level);

/* The reverse; MPI_UNDEFINED for any other text. */
int vb_thread_level_named(const char *name);
