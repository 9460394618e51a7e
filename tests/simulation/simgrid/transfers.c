/* Transfers in SimGrid's MPI, which are charged like those of its own collectives. */
#include "transfers.h"

#include <err.h>
#include <limits.h>
#include <smpi/smpi.h>

#include "costs.h"

struct transfer *start_transfer(bool sends, int peer, uint32_t tag, size_t bytes)
{
    static char unused; /* in replay mode, no data is moved */
    MPI_Request request;

    /* SimGrid 3.32 can match an eager and a rendezvous message out of order if they have the same tag. */
    tag = 2 * tag + (bytes > costs_of_model().eager_limit);
    if (bytes > INT_MAX)
        errx(1, "a message of %zu bytes is too long for SimGrid", bytes);
    if (sends)
        MPI_Isend(&unused, (int)bytes, MPI_BYTE, peer, (int)tag, MPI_COMM_WORLD, &request);
    else
        MPI_Irecv(&unused, (int)bytes, MPI_BYTE, peer, (int)tag, MPI_COMM_WORLD, &request);
    return (struct transfer *)request; // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): the caller waits
}

int finish_any_transfer(struct transfer **transfers, int count)
{
    int index;

    MPI_Waitany(count, (MPI_Request *)transfers, &index, MPI_STATUS_IGNORE);
    return index;
}
