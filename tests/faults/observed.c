/* observed VICTIM, on five ranks: leaves behind what a recovery does, for the profile, the trace and the
 * checker. The victim dies before MPI_Finalize, or with "early" as a second argument before MPI_Init. */
#include <setjmp.h>

#include "recovering.h"

static jmp_buf recovery;

static void leave(__attribute__((unused)) MPI_Comm *comm, __attribute__((unused)) int *code, ...)
{
    longjmp(recovery, 1);
}

static void receive_despite_a_death(MPI_Comm comm, int receiver, int sender)
{
    MPI_Request request;
    int value = 0, flag;

    if (rank_in(comm) == sender) {
        MPI_Recv(NULL, 0, MPI_INT, receiver, 1, comm, MPI_STATUS_IGNORE);
        MPI_Send(&(int){7}, 1, MPI_INT, receiver, 0, comm);
    }
    if (rank_in(comm) != receiver)
        return;
    MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, &request);
    CHECK(class_of(MPI_Wait(&request, MPI_STATUS_IGNORE)) == MPIX_ERR_PROC_FAILED_PENDING);
    MPI_Request_get_status(request, &flag, MPI_STATUS_IGNORE);
    MPIX_Comm_failure_ack(comm);
    MPI_Send(NULL, 0, MPI_INT, sender, 1, comm);
    CHECK(!MPI_Wait(&request, MPI_STATUS_IGNORE) && value == 7);
}

int main(int argc, char **argv)
{
    static MPI_Comm comm = MPI_COMM_WORLD;
    static int victim, value;
    MPI_Errhandler handler;
    MPI_Request request;

    victim = atoi(argv[1]);
    if (argc > 2 && atoi(getenv("PMIX_RANK")) == victim)
        raise(SIGKILL);
    start(&argc, &argv);
    await_survivors(comm);
    if (rank_in(comm) == victim)
        raise(SIGKILL);
    receive_despite_a_death(comm, (victim + 1) % 5, (victim + 2) % 5);
    replace_by_survivors(&comm);
    MPI_Isend(&value, 1, MPI_INT, (rank_in(comm) + 1) % 4, 0, comm,
              &request); /* never received or completed */
    await_survivors(comm);
    MPI_Comm_create_errhandler(leave, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    MPIX_Comm_revoke(comm);
    if (setjmp(recovery) == 0) {
        MPI_Recv(&(double){0}, 1, MPI_DOUBLE, 0, 1, comm, MPI_STATUS_IGNORE);
        CHECK(false);
    }
    replace_by_survivors(&comm);
    CHECK(!MPI_Barrier(comm));
    return finish();
}
