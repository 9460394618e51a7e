/* MPI_Abort on one rank ends the ranks that wait for it, and its code is the job's exit status.
 * Ranks: 1 3
 * Status: 7 */
#include "harness.h"

static void last_rank_aborts(void)
{
    test_barrier();
    if (rank == size - 1)
        MPI_Abort(WORLD, 7);
    else
        MPI_Recv(NULL, 0, MPI_INT, size - 1, 0, WORLD, MPI_STATUS_IGNORE);
    FAIL("the rank went on");
}

TEST_MAIN(CASE(last_rank_aborts))
