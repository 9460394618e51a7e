/* A message above 4 GiB, with a count above INT_MAX, in little memory: all but the two ends of a buffer is
 * one tile, mapped over and over. A length or an offset that is cut to 32 bits shows in the ends.
 * Ranks: 2
 * Timeout: 120
 * Everywhere: the default suite has no other message of this size
 * Not in lab, sanitizers, tcp, shm-no-rings, shm-no-unexpected: large.c covers those that can hold it
 * Not in model-immediate, model-no-rings, model-no-unexpected: likewise */
#include <sys/mman.h>

#include "messages.h"

enum { TILE = 3 * MiB, TILES = 1368 };

static const MPI_Count BYTES = (MPI_Count)TILES * TILE, LAST = (MPI_Count)(TILES - 1) * TILE;

static char *map_buffer(void)
{
    char *buffer =
        mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    int tile = memfd_create("tile", 0);

    CHECK(buffer != MAP_FAILED && tile >= 0 && ftruncate(tile, TILE) == 0);
    for (MPI_Count at = TILE; at < LAST; at += TILE)
        CHECK(mmap(buffer + at, TILE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED | MAP_POPULATE, tile,
                   0) != MAP_FAILED);
    close(tile);
    return buffer;
}

/* The message's first, middle and last tiles are to arrive at `places`. */
static void receive(char *buffer, MPI_Count count, MPI_Datatype type, const MPI_Count places[3])
{
    MPI_Status status;
    MPI_Count received;

    FOR (i, 3)
        memset(buffer + places[i], 0, TILE);
    CHECK_OK(MPI_Recv_c(buffer, count, type, 0, 0, WORLD, &status));
    MPI_Get_count_c(&status, MPI_BYTE, &received), CHECK_EQ(received, BYTES);
    FOR (i, 3)
        check_message(buffer + places[i], i, TILE);
}

static void contiguous_and_not(void)
{
    MPI_Count straight[] = {0, TILE, LAST}, swapped[] = {LAST, TILE, 0},
              lengths[] = {TILE, LAST - TILE, TILE};
    char *buffer = map_buffer();
    MPI_Datatype ends_swapped;

    MPI_Type_create_hindexed_c(3, lengths, swapped, MPI_BYTE, &ends_swapped), MPI_Type_commit(&ends_swapped);
    if (rank == 0) {
        FOR (i, 3)
            FOR (k, TILE)
                buffer[straight[i] + k] = pattern(i, k);
        FOR (round, 2)
            CHECK_OK(MPI_Send_c(buffer, BYTES, MPI_BYTE, 1, 0, WORLD));
    } else {
        receive(buffer, BYTES, MPI_BYTE, straight);
        receive(buffer, 1, ends_swapped, swapped);
    }
    MPI_Type_free(&ends_swapped);
    munmap(buffer, BYTES);
}

TEST_MAIN(CASE(contiguous_and_not))
