/* Messages above 4 GiB, with counts above INT_MAX.
 * Ranks: 2
 * Full only: it needs 8 GiB of memory
 * Not in lab, sanitizers: they have too little memory and speed
 * Timeout: 300 */
#include "harness.h"

static const MPI_Count BYTES = ((MPI_Count)4 << 30) + 4104;

static uint64_t word_at(size_t index)
{
    return index * 0x9e3779b97f4a7c15;
}

static void move(uint64_t *data, MPI_Count count, MPI_Datatype type, size_t swap)
{
    size_t words = (size_t)BYTES / sizeof *data;
    MPI_Status status;
    MPI_Count received;

    if (rank == 0) {
        CHECK_OK(MPI_Send_c(data, BYTES, MPI_BYTE, 1, 0, WORLD));
        return;
    }
    memset(data, 0, (size_t)BYTES);
    CHECK_OK(MPI_Recv_c(data, count, type, 0, 0, WORLD, &status));
    MPI_Get_count_c(&status, MPI_BYTE, &received);
    CHECK_EQ(received, BYTES);
    for (size_t i = 0; i < words; i++)
        CHECK_THAT(data[(i + swap) % words] == word_at(i), "word %zu is wrong", i);
}

static void contiguous_and_not(void)
{
    uint64_t *data = allocate((size_t)BYTES, 1);
    MPI_Count lengths[] = {BYTES - 8, 8}, places[] = {8, 0};
    MPI_Datatype rotated;

    for (size_t i = 0; rank == 0 && i < (size_t)BYTES / sizeof *data; i++)
        data[i] = word_at(i);
    move(data, BYTES, MPI_BYTE, 0);
    MPI_Type_create_hindexed_c(2, lengths, places, MPI_BYTE, &rotated), MPI_Type_commit(&rotated);
    move(data, 1, rotated, 1);
    MPI_Type_free(&rotated);
    free(data);
}

TEST_MAIN(CASE(contiguous_and_not))
