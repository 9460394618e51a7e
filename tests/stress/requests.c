/* Every way to complete requests. */
#include "stress.h"

/* The ways below are quadratic in the number of requests. */
enum { ONE_BY_ONE_MAX = 64 };

static void complete_backwards(struct random *random, int count, MPI_Request *requests, MPI_Status *statuses)
{
    while (count--) {
        int done = false;

        if (one_in(random, 3))
            while (!done)
                MPI_Request_get_status(requests[count], &done, MPI_STATUS_IGNORE);
        if (one_in(random, 2))
            MPI_Wait(&requests[count], &statuses[count]);
        else
            for (done = false; !done;)
                MPI_Test(&requests[count], &done, &statuses[count]);
    }
}

static void complete_any(bool testing, int count, MPI_Request *requests, MPI_Status *statuses)
{
    for (int index = 0, done = true; !done || index != MPI_UNDEFINED;) {
        MPI_Status status;

        if (testing)
            MPI_Testany(count, requests, &index, &done, &status);
        else
            MPI_Waitany(count, requests, &index, &status);
        if (index != MPI_UNDEFINED)
            statuses[index] = status;
    }
}

static void complete_some(bool testing, int count, MPI_Request *requests, MPI_Status *statuses)
{
    MPI_Status found[ONE_BY_ONE_MAX];
    int indices[ONE_BY_ONE_MAX];

    for (int done = 0; done != MPI_UNDEFINED;) {
        (testing ? MPI_Testsome : MPI_Waitsome)(count, requests, &done, indices, found);
        FOR (i, done)
            statuses[indices[i]] = found[i];
    }
}

void complete(struct operation *operation, int count, MPI_Request *requests, MPI_Status *statuses)
{
    MPI_Status ignored[ONE_BY_ONE_MAX];
    MPI_Status *wanted = statuses == MPI_STATUSES_IGNORE ? ignored : statuses;
    int way = random_below(&operation->local, count > ONE_BY_ONE_MAX ? 3 : 8);

    completing.requests = requests;
    completing.count = count;
    if (way < 2)
        MPI_Waitall(count, requests, statuses);
    else if (way == 2)
        for (int done = false; !done;)
            MPI_Testall(count, requests, &done, statuses);
    else if (way == 3)
        complete_backwards(&operation->local, count, requests, wanted);
    else if (way < 6)
        complete_any(way % 2, count, requests, wanted);
    else
        complete_some(way % 2, count, requests, wanted);
    completing.count = 0;
}

void check_status(const struct operation *operation, const MPI_Status *status, int source, int tag, int bytes)
{
    int count, cancelled;

    MPI_Get_count(status, MPI_BYTE, &count);
    MPI_Test_cancelled(status, &cancelled);
    REQUIRE(operation, status->MPI_SOURCE == source && status->MPI_TAG == tag && count == bytes && !cancelled,
            "the status says %d bytes from rank %d with tag %d%s, not %d bytes from rank %d with tag %d",
            count, status->MPI_SOURCE, status->MPI_TAG, cancelled ? ", cancelled" : "", bytes, source, tag);
}
