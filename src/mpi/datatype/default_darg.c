/* The warning about a darray's block size of 19. */
#include "mpi/datatype/default_darg.h"

#include <inttypes.h>

#include "base/message.h"
#include "base/settings.h"
#include "datatype/contents.h"

/* If blocks of 19 would be valid and give another layout than the default does, returns the default's block
 * size, and otherwise 0. Nearly every use of MPI_DISTRIBUTE_BLOCK means the default, so that case is reported
 * only under VERBENA_CHECK. */
static int64_t ambiguous_default(int64_t size, int distribution, int processes)
{
    int64_t even_share = (size - 1) / processes + 1;

    if (processes == 1 || size == 1)
        return 0;
    if (distribution == MPI_DISTRIBUTE_CYCLIC)
        return 1;
    return vb_settings.check && even_share < MPI_DISTRIBUTE_DFLT_DARG ? even_share : 0;
}

void vb_warn_of_default_darg(int ndims, struct vb_integers gsizes, const int *distribs, const int *dargs,
                             const int *psizes)
{
    static bool warned;

    if (vb_darg_for_19 != -MPI_DISTRIBUTE_DFLT_DARG) /* the program's ABI has another default */
        return;
    for (int i = 0; i < ndims && !warned; i++) {
        int64_t length = ambiguous_default(vb_integer_at(gsizes, (size_t)i), distribs[i], psizes[i]);

        if (dargs[i] != MPI_DISTRIBUTE_DFLT_DARG || !length)
            continue;
        vb_say("MPI_Type_create_darray: array_of_dargs[%d] is 19, which in the standard ABI is "
               "MPI_DISTRIBUTE_DFLT_DARG, so the block size is %" PRId64 ". Pass -19 for blocks of 19, "
               "or %" PRId64 " for the same layout without this warning",
               i, length, length);
        warned = true;
    }
}
