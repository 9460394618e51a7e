/* A PMPI layer that gives the tuner a machine whose times are known exactly: MPI_Wtime advances only by what
 * the calls below are charged. With NOISE, each interval between two readings of the clock is stretched by a
 * random factor. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static double now, pending; /* nanoseconds */
static char algorithm[64];
static int burst_length;

static double number(const char *name, double fallback)
{
    return getenv(name) ? strtod(getenv(name), NULL) : fallback;
}

double MPI_Wtime(void)
{
    static unsigned short stream[3] = {1, 2, 3};
    double stretch = getenv("NOISE") ? 1 << nrand48(stream) % 12 : 1;

    now += pending * stretch;
    pending = 0;
    return now * 1e-9;
}

/* MPI_INFO_ENV says that RANKS_PER_CPU ranks share a CPU, whatever this machine has. */
int MPI_Info_get(MPI_Info info, const char *key, int length, char *value, int *found)
{
    int status = PMPI_Info_get(info, key, length, value, found);

    if (*found && strcmp(key, "verbena_ranks_per_cpu") == 0) {
        value[0] = (char)('0' + number("RANKS_PER_CPU", 1));
        value[1] = '\0';
    }
    return status;
}

/* Both ends are charged alike. A short message and its reply take 2 x 2,000 ns, and each further message of a
 * burst 200 ns. Beyond the 32nd it is LATE_NS, which stands for a link that saturates. A byte of a long
 * message takes BYTE_NS. */
static void charge(int bytes, int direction)
{
    static int previous;

    burst_length = direction == previous ? burst_length + 1 : 1;
    previous = direction;
    pending += burst_length == 1 ? 2000 : burst_length <= 32 ? 200 : number("LATE_NS", 200);
    pending += bytes > 8 ? bytes * number("BYTE_NS", 4) : 0;
}

int MPI_Send(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm)
{
    charge(count, 1);
    return PMPI_Send(data, count, type, to, tag, comm);
}

int MPI_Recv(void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Status *status)
{
    charge(count, -1);
    return PMPI_Recv(data, count, type, from, tag, comm, status);
}

int MPI_Sendrecv(const void *out, int count, MPI_Datatype type, int to, int tag, void *in, int room,
                 MPI_Datatype in_type, int from, int in_tag, MPI_Comm comm, MPI_Status *status)
{
    pending += count;
    return PMPI_Sendrecv(out, count, type, to, tag, in, room, in_type, from, in_tag, comm, status);
}

int MPI_Reduce_local(const void *in, void *inout, int count, MPI_Datatype type, MPI_Op op)
{
    pending += 2 * count;
    return PMPI_Reduce_local(in, inout, count, type, op);
}

int MPI_Comm_set_info(MPI_Comm comm, MPI_Info info)
{
    int found;

    PMPI_Info_get(info, "verbena_coll_bcast", sizeof algorithm - 1, algorithm, &found);
    return PMPI_Comm_set_info(comm, info);
}

/* The benchmark's bcast takes BCAST_US. The algorithm FAST takes half as long from FROM to TO bytes, and
 * twice as long at other sizes. */
int MPI_Bcast(void *data, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    double factor = count >= number("FROM", 0) && count <= number("TO", 1e9) ? 0.5 : 2;
    const char *fast = getenv("FAST");

    if (type == MPI_CHAR)
        pending += 1000 * number("BCAST_US", 200) * (fast && strcmp(fast, algorithm) == 0 ? factor : 1);
    return PMPI_Bcast(data, count, type, root, comm);
}
