/* With STRESS_DEATHS: what must go on working on a communicator that has lost ranks. */
#include "deaths.h"

enum { DISTANCES = 3, EXCHANGE_TAG = 1, COLLECT_TAG = 2, AGREEMENTS = 3, FLAG_BITS = 31 };

static int class_of(int code)
{
    int class;

    MPI_Error_class(code, &class);
    return class;
}

static bool is_among(MPI_Comm comm, int rank, int (*get_group)(MPI_Comm, MPI_Group *))
{
    MPI_Group all, dead;
    int found;

    MPI_Comm_group(comm, &all);
    get_group(comm, &dead);
    MPI_Group_translate_ranks(all, 1, &rank, dead, &found);
    MPI_Group_free(&dead);
    MPI_Group_free(&all);
    return found != MPI_UNDEFINED;
}

static void end_transfer(struct operation *operation, MPI_Comm comm, int peer, struct buffer *buffer,
                         int code)
{
    if (code == MPI_SUCCESS) {
        buffer_check_and_free(operation, buffer, "a message among the survivors");
        return;
    }
    watch_buffer(buffer);
    REQUIRE(operation, class_of(code) == MPIX_ERR_PROC_FAILED,
            "a transfer with rank %d has ended with class %d", peer, class_of(code));
    REQUIRE(operation, is_among(comm, peer, MPIX_Comm_get_failed),
            "a transfer with rank %d has failed, but that rank has not", peer);
}

static void exchange_at(struct operation *operation, MPI_Comm comm, int to, int from, int length)
{
    struct buffer *out = buffer_of_bytes(operation, length), *in = buffer_of_bytes(operation, length);
    MPI_Request requests[2];
    MPI_Status statuses[2];
    int rank, codes[2] = {MPI_ERR_PENDING, MPI_ERR_PENDING};

    MPI_Comm_rank(comm, &rank);
    buffer_fill_payload(operation, out, 0, rank, length);
    buffer_expect_payload(operation, in, 0, from, length);
    REQUIRE(operation,
            MPI_Irecv(WHOLE(in), from, EXCHANGE_TAG, comm, &requests[0]) == MPI_SUCCESS &&
                (one_in(&operation->local, 4) ? MPI_Issend : MPI_Isend)(WHOLE(out), to, EXCHANGE_TAG, comm,
                                                                        &requests[1]) == MPI_SUCCESS,
            "a failure was reported when a transfer began");
    if (one_in(&operation->local, 2)) {
        bool all = MPI_Waitall(2, requests, statuses) == MPI_SUCCESS;

        FOR (i, 2)
            codes[i] = all ? MPI_SUCCESS : statuses[i].MPI_ERROR;
    }
    FOR (i, 2)
        end_transfer(operation, comm, i ? to : from, i ? out : in,
                     codes[i] == MPI_ERR_PENDING ? MPI_Wait(&requests[i], MPI_STATUS_IGNORE) : codes[i]);
}

void exchange_among_the_living(struct operation *operation, MPI_Comm comm)
{
    int rank, size;

    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    FOR (i, DISTANCES) {
        int distance = random_below(&operation->common, size);

        exchange_at(operation, comm, (rank + distance) % size, (rank + size - distance) % size,
                    draw_length(&operation->common, MiB));
    }
}

static bool awaits_any(MPI_Comm comm, const bool *has_come, int size)
{
    FOR (rank, size)
        if (!has_come[rank] && !is_among(comm, rank, MPIX_Comm_failure_get_acked))
            return true;
    return false;
}

/* Returns the message's source, or MPI_UNDEFINED if it has only learnt of a death. */
static int receive_from_any(struct operation *operation, MPI_Comm comm, struct buffer *in,
                            const bool *has_come, int size)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status;
    int code, cancelled = false;

    if (one_in(&operation->local, 2)) {
        code = MPI_Recv(WHOLE(in), MPI_ANY_SOURCE, COLLECT_TAG, comm, &status);
    } else {
        MPI_Irecv(WHOLE(in), MPI_ANY_SOURCE, COLLECT_TAG, comm, &request);
        while (class_of(code = MPI_Wait(&request, &status)) == MPIX_ERR_PROC_FAILED_PENDING) {
            REQUIRE(operation, request != MPI_REQUEST_NULL, "a receive that is pending has been freed");
            MPIX_Comm_failure_ack(comm);
            if (!awaits_any(comm, has_come, size))
                MPI_Cancel(&request);
        }
    }
    if (code == MPI_SUCCESS)
        MPI_Test_cancelled(&status, &cancelled);
    else
        REQUIRE(operation, class_of(code) == MPIX_ERR_PROC_FAILED, "a receive has ended with %d",
                class_of(code));
    return code == MPI_SUCCESS && !cancelled ? status.MPI_SOURCE : MPI_UNDEFINED;
}

/* One rank takes a message from each of the others that lives, by MPI_ANY_SOURCE. */
void collect_from_the_living(struct operation *operation, MPI_Comm comm)
{
    bool has_come[RANKS_MAX] = {false};
    int rank, size, acknowledged, length = draw_length(&operation->common, 300 * KiB);

    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    int root = random_below(&operation->common, size);
    if (rank != root) {
        struct buffer *out = buffer_of_bytes(operation, length);

        buffer_fill_payload(operation, out, 0, rank, length);
        end_transfer(operation, comm, root, out, MPI_Send(WHOLE(out), root, COLLECT_TAG, comm));
        return;
    }
    for (has_come[root] = true; awaits_any(comm, has_come, size);) {
        struct buffer *in = buffer_of_bytes(operation, length);
        int source = receive_from_any(operation, comm, in, has_come, size);

        if (source == MPI_UNDEFINED) {
            watch_buffer(in);
            MPIX_Comm_ack_failed(comm, size, &acknowledged);
            continue;
        }
        REQUIRE(operation, !has_come[source], "rank %d's message has come twice", source);
        has_come[source] = true;
        buffer_expect_payload(operation, in, 0, source, length);
        buffer_check_and_free(operation, in, "a message from any survivor");
    }
}

int agree_at_once(struct operation *operation, MPI_Comm comm)
{
    MPI_Request requests[AGREEMENTS];
    int flags[AGREEMENTS], codes[AGREEMENTS] = {0}, order[AGREEMENTS], rank;
    unsigned digest = 0;

    MPI_Comm_rank(comm, &rank);
    FOR (i, AGREEMENTS) {
        if (one_in(&operation->local, 2))
            MPIX_Comm_failure_ack(comm);
        flags[i] = ~(1 << (rank + i) % FLAG_BITS);
        MPIX_Comm_iagree(comm, &flags[i], &requests[i]);
    }
    random_permutation(&operation->local, order, AGREEMENTS);
    FOR (i, AGREEMENTS)
        codes[order[i]] = class_of(MPI_Wait(&requests[order[i]], MPI_STATUS_IGNORE));
    FOR (i, AGREEMENTS) {
        REQUIRE(operation, codes[i] == MPI_SUCCESS || codes[i] == MPIX_ERR_PROC_FAILED,
                "an agreement has ended with class %d", codes[i]);
        REQUIRE(operation, !(flags[i] >> (rank + i) % FLAG_BITS & 1), "an agreement lacks this rank's flag");
        digest = digest * 1000003 + (unsigned)flags[i] * 2 + (codes[i] == MPI_SUCCESS);
    }
    return (int)digest;
}
