/* Every collective in every form, with the default algorithms, on all kinds of communicator.
 * Ranks: 1 2 3 4 7
 * Environment: default
 * Environment: VERBENA_CHECK=1 VERBENA_COLL_REPRODUCIBLE=1
 * Everywhere: collectives take other paths on each transport
 * Timeout: 120 */
#include "cases.h"

static void try_all(MPI_Comm comm, int side, bool is_inter, const int *counts, int number)
{
    struct random random = random_stream(0);
    FOR (i, LENGTH(collective_names))
        if (!is_inter || !strstr(collective_names[i], "scan"))
            try_thoroughly(collective_names[i], comm, side, counts, number, &random);
}

static void world(void)
{
    try_all(WORLD, 0, false, (int[]){0, 3, 12, 300, 6003, scaled(20001) * 3}, 6);
}

static void long_blocks(void)
{
    try_all(WORLD, 0, false, (int[]){scaled(400001) * 3}, 1);
}

static void shuffled_ranks(void)
{
    struct random random = random_stream(1 + (uint64_t)rank);
    MPI_Comm comm;
    MPI_Comm_split(WORLD, rank == 1, random_below(&random, 100), &comm);
    try_all(comm, 0, false, (int[]){3, 3000}, 2);
    MPI_Comm_free(&comm);
}

static void between_groups(void)
{
    MPI_Comm side, inter;
    int low = (size + 2) / 3, is_low = rank < low;
    if (size < 2)
        return;
    MPI_Comm_split(WORLD, is_low, rank, &side);
    MPI_Intercomm_create(side, 0, WORLD, is_low ? low : 0, 1, &inter);
    try_all(inter, is_low, true, (int[]){0, 3, scaled(4001) * 3}, 3);
    try_all(inter, !is_low, true, (int[]){6, 900}, 2);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&side);
}

TEST_MAIN(CASE(world), SLOW_CASE(long_blocks), CASE(shuffled_ranks), CASE(between_groups))
