/* Solves Laplace's equation on a square by Jacobi's method, and gets the same answer if ranks are killed.
 *
 *     mpicc examples/resilient_solver.c -o solver -lm && mpirun --with-ft ulfm -n 8 ./solver 200
 *
 * The rows are divided among the ranks. Now and then each rank saves its own, and sends a copy to a neighbour
 * half-way round the ring, which is on another node if there is one. After a death the survivors shrink the
 * communicator, divide the saved rows anew, and go on from there. Only the loss of a rank together with the
 * holder of its copy is fatal. */
#include <math.h>
#include <mpi-ext.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SWEEPS_BETWEEN_SAVES = 100 };

static const double tolerance = 1e-6;

/* Some rows of the grid, with one more above and one more below. */
struct block {
    int first, count;
    double *cells;
};

struct checkpoint {
    int sweeps; /* with 0 it is the initial state, which needs no rows */
    struct block own, copy;
};

static int width; /* and height */

static double *row(const struct block *block, int index)
{
    return block->cells + (size_t)(index - block->first + 1) * width;
}

/* Makes a block the share of one rank, filled with zeros. */
static void assign(struct block *block, int rank, int size)
{
    block->first = (int)((int64_t)width * rank / size);
    block->count = (int)((int64_t)width * (rank + 1) / size) - block->first;
    free(block->cells);
    block->cells = calloc((size_t)(block->count + 2) * width, sizeof(double));
    if (!block->cells)
        MPI_Abort(MPI_COMM_WORLD, 1);
}

/* The functions from here on return false if an MPI call has failed. */

static bool exchange_halos(MPI_Comm comm, int rank, int size, struct block *grid)
{
    int above = rank > 0 ? rank - 1 : MPI_PROC_NULL, below = rank + 1 < size ? rank + 1 : MPI_PROC_NULL;
    int last = grid->first + grid->count - 1;

    return MPI_Sendrecv(row(grid, grid->first), width, MPI_DOUBLE, above, 0, row(grid, last + 1), width,
                        MPI_DOUBLE, below, 0, comm, MPI_STATUS_IGNORE) == MPI_SUCCESS &&
           MPI_Sendrecv(row(grid, last), width, MPI_DOUBLE, below, 0, row(grid, grid->first - 1), width,
                        MPI_DOUBLE, above, 0, comm, MPI_STATUS_IGNORE) == MPI_SUCCESS;
}

/* The top edge is held at 1 and the others at 0. Returns the greatest change. */
static double relax(const struct block *grid, struct block *next)
{
    double change = 0;

    for (int y = grid->first; y < grid->first + grid->count; y++) {
        const double *here = row(grid, y);

        for (int x = 1; x < width - 1; x++) {
            double mean = (here[x - 1] + here[x + 1] + here[x - width] + here[x + width]) / 4;

            row(next, y)[x] = y == 0 ? 1 : y == width - 1 ? 0 : mean;
            change = fmax(change, fabs(row(next, y)[x] - here[x]));
        }
    }
    return change;
}

static bool iterate(MPI_Comm comm, int rank, int size, struct block *grid, double *change)
{
    struct block next = {0};
    bool ok = true;

    assign(&next, rank, size);
    for (int sweep = 0; sweep < SWEEPS_BETWEEN_SAVES && (ok = exchange_halos(comm, rank, size, grid));
         sweep++) {
        struct block previous = *grid;

        *change = relax(grid, &next);
        *grid = next;
        next = previous;
    }
    free(next.cells);
    return ok && MPI_Allreduce(MPI_IN_PLACE, change, 1, MPI_DOUBLE, MPI_MAX, comm) == MPI_SUCCESS;
}

static bool send_copy(MPI_Comm comm, int rank, int size, struct checkpoint *saved)
{
    int to = (rank + size / 2) % size, from = (rank + size - size / 2) % size;
    const struct block *own = &saved->own, *copy = &saved->copy;

    assign(&saved->copy, from, size);
    return MPI_Sendrecv(row(own, own->first), own->count * width, MPI_DOUBLE, to, 1, row(copy, copy->first),
                        copy->count * width, MPI_DOUBLE, from, 1, comm, MPI_STATUS_IGNORE) == MPI_SUCCESS;
}

/* The cells that two blocks share, as a count and a displacement from the first row of `block`. */
static void overlap(const struct block *block, const int other[2], int *count, int *displacement)
{
    int first = block->first > other[0] ? block->first : other[0];
    int end =
        block->first + block->count < other[0] + other[1] ? block->first + block->count : other[0] + other[1];

    *count = end > first ? (end - first) * width : 0;
    *displacement = *count ? (first - block->first) * width : 0;
}

/* Every rank offers a block, and takes from the others' what falls in its share. `is_filled` is by row. */
static bool redistribute(MPI_Comm comm, int size, const struct block *held, struct block *share,
                         bool *is_filled)
{
    int mine[2][2] = {{held->first, held->count}, {share->first, share->count}}, all[size][2][2];
    int sent[size], sent_at[size], received[size], received_at[size];

    if (MPI_Allgather(mine, 4, MPI_INT, all, 4, MPI_INT, comm) != MPI_SUCCESS)
        return false;
    for (int other = 0; other < size; other++) {
        overlap(held, all[other][1], &sent[other], &sent_at[other]);
        overlap(share, all[other][0], &received[other], &received_at[other]);
        memset(is_filled + all[other][0][0], true, all[other][0][1]);
    }
    return MPI_Alltoallv(row(held, held->first), sent, sent_at, MPI_DOUBLE, row(share, share->first),
                         received, received_at, MPI_DOUBLE, comm) == MPI_SUCCESS;
}

static bool restore(MPI_Comm comm, int size, const struct checkpoint *saved, struct block *share)
{
    bool is_filled[width];

    memset(is_filled, false, sizeof is_filled);
    if (!redistribute(comm, size, &saved->own, share, is_filled) ||
        !redistribute(comm, size, &saved->copy, share, is_filled))
        return false;
    if (memchr(is_filled, false, sizeof is_filled)) {
        fputs("a rank has died together with the holder of its copy\n", stderr);
        MPI_Abort(comm, 1);
    }
    return true;
}

/* Makes the next checkpoint from the last. After a death that is the same state, with new copies. */
static bool advance(MPI_Comm comm, bool has_shrunk, const struct checkpoint *last, struct checkpoint *next,
                    double *change)
{
    int rank, size;

    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    assign(&next->own, rank, size);
    next->sweeps = last->sweeps;
    if (has_shrunk)
        return (!last->sweeps || restore(comm, size, last, &next->own)) && send_copy(comm, rank, size, next);
    if (last->sweeps)
        memcpy(next->own.cells, last->own.cells, (size_t)(last->own.count + 2) * width * sizeof(double));
    next->sweeps += SWEEPS_BETWEEN_SAVES;
    return iterate(comm, rank, size, &next->own, change) && send_copy(comm, rank, size, next);
}

/* A sum that does not depend on how the rows are divided. */
static bool sum_up(MPI_Comm comm, const struct block *grid, int64_t *sum)
{
    *sum = 0;
    for (size_t i = 0; i < (size_t)grid->count * width; i++)
        *sum += (int64_t)(row(grid, grid->first)[i] * 0x1p32);
    return MPI_Allreduce(MPI_IN_PLACE, sum, 1, MPI_INT64_T, MPI_SUM, comm) == MPI_SUCCESS;
}

/* Whether the step has succeeded at every rank, which all survivors answer alike. If it has not, they replace
 * the communicator. A rank that has had an error revokes it first, or others might wait for that rank. */
static bool commit_or_shrink(MPI_Comm *comm, int ok)
{
    MPI_Comm survivors;

    if (!ok)
        MPIX_Comm_revoke(*comm);
    if (MPIX_Comm_agree(*comm, &ok) == MPI_SUCCESS && ok)
        return true;
    MPIX_Comm_shrink(*comm, &survivors);
    if (*comm != MPI_COMM_WORLD)
        MPI_Comm_free(comm);
    *comm = survivors;
    return false;
}

int main(int argc, char **argv)
{
    MPI_Comm comm = MPI_COMM_WORLD;
    struct checkpoint last = {0}, next = {0};
    bool has_shrunk = false;
    int64_t sum = 0;
    int rank = 0, size;

    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Comm_size(comm, &size);
    width = argc > 1 ? atoi(argv[1]) : 100;
    if (width < size || width < 3 || width > 10000) {
        fputs("the grid needs from 3 to 10000 rows, and at least one for each rank\n", stderr);
        MPI_Abort(comm, 2);
    }
    for (double change = INFINITY; has_shrunk || change > tolerance;) {
        struct checkpoint previous = last;

        change = INFINITY;
        bool ok = advance(comm, has_shrunk, &last, &next, &change) && sum_up(comm, &next.own, &sum);
        has_shrunk = !commit_or_shrink(&comm, ok);
        if (has_shrunk)
            continue;
        last = next;
        next = previous;
        MPI_Comm_rank(comm, &rank);
        MPI_Comm_size(comm, &size);
        if (rank == 0 && (previous.sweeps == 0 || previous.sweeps == last.sweeps))
            fprintf(stderr, "going on from sweep %d with %d ranks\n", last.sweeps, size);
    }
    if (rank == 0)
        printf("the mean is %.9f after %d sweeps\n", (double)sum / 0x1p32 / width / width, last.sweeps);
    return MPI_Finalize();
}
