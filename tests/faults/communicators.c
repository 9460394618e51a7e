/* communicators CASE: what each call must do after a death or a revocation. Survivors print "ok". */
#include <mpi-ext.h>
#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REQUIRE(condition) require(condition, #condition, __LINE__)
#define EXPECT(class, call) require(class_of(call) == (class), #call " gives " #class, __LINE__)

enum { LONG = 1 << 20 };

static MPI_Comm world;
static int rank, size;
static char data[LONG];

static void require(bool condition, const char *text, int line)
{
    if (!condition) {
        fprintf(stderr, "rank %d, line %d: not true: %s\n", rank, line, text);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static int class_of(int code)
{
    int class;

    MPI_Error_class(code, &class);
    return class;
}

static int count_failed(MPI_Comm comm)
{
    MPI_Group failed;
    int count;

    MPIX_Comm_get_failed(comm, &failed);
    MPI_Group_size(failed, &count);
    MPI_Group_free(&failed);
    return count;
}

static void synchronize(void)
{
    MPIX_Comm_agree(MPI_COMM_WORLD, &(int){1});
}

/* Returns when so many have died in all. */
static void die_if(bool is_victim, int total)
{
    synchronize();
    if (is_victim)
        raise(SIGKILL);
    while (count_failed(MPI_COMM_WORLD) < total)
        continue;
}

static void collectives_fail_in_every_form(void)
{
    MPI_Request persistent, request;
    MPI_Comm made;

    MPI_Barrier_init(world, MPI_INFO_NULL, &persistent);
    synchronize();
    if (rank == size - 1) {
        usleep(20000);
        raise(SIGKILL);
    }
    EXPECT(MPIX_ERR_PROC_FAILED, MPI_Barrier(world));
    EXPECT(MPIX_ERR_PROC_FAILED, MPI_Bcast(data, 0, MPI_BYTE, 0, world));
    EXPECT(MPI_SUCCESS, MPI_Ibcast(data, 8, MPI_BYTE, 0, world, &request));
    EXPECT(MPIX_ERR_PROC_FAILED, MPI_Wait(&request, MPI_STATUS_IGNORE));
    EXPECT(MPI_SUCCESS, MPI_Start(&persistent));
    EXPECT(MPIX_ERR_PROC_FAILED, MPI_Wait(&persistent, MPI_STATUS_IGNORE));
    EXPECT(MPI_SUCCESS, MPI_Request_free(&persistent));
    EXPECT(MPIX_ERR_PROC_FAILED, MPI_Comm_split(world, 0, 0, &made));
    REQUIRE(made == MPI_COMM_NULL);
    EXPECT(MPI_SUCCESS, MPI_Comm_idup(world, &made, &request));
    EXPECT(MPIX_ERR_PROC_FAILED, MPI_Wait(&request, MPI_STATUS_IGNORE));
    EXPECT(MPI_SUCCESS, MPI_Comm_free(&made));
}

/* Each victim dies as soon as it has returned, while others may still be passing on its part. */
static void collectives_that_the_dead_have_finished_succeed(void)
{
    for (int round = 0; size > 1; round++) {
        MPI_Comm copy = MPI_COMM_NULL;
        int sum = 1;

        if (round % 3 == 0)
            EXPECT(MPI_SUCCESS, MPI_Barrier(world));
        else if (round % 3 == 1)
            EXPECT(MPI_SUCCESS, MPI_Comm_dup(world, &copy));
        else
            REQUIRE(MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, world) == MPI_SUCCESS &&
                    sum == size);
        if (rank == round % size)
            raise(SIGKILL);
        EXPECT(MPIX_ERR_PROC_FAILED, MPI_Barrier(world));
        MPIX_Comm_shrink(world, &world);
        MPI_Comm_rank(world, &rank);
        MPI_Comm_size(world, &size);
    }
}

static void what_the_dead_have_sent_arrives(void)
{
    int value = 7, found;

    if (rank == 1)
        MPI_Send(&value, 1, MPI_INT, 0, 0, world);
    die_if(rank == 1, 1);
    value = 0;
    if (rank == 0) {
        EXPECT(MPI_SUCCESS, MPI_Recv(&value, 1, MPI_INT, 1, 0, world, MPI_STATUS_IGNORE));
        REQUIRE(value == 7);
    }
    EXPECT(MPIX_ERR_PROC_FAILED, MPI_Recv(&value, 1, MPI_INT, 1, 0, world, MPI_STATUS_IGNORE));
    EXPECT(MPIX_ERR_PROC_FAILED, MPI_Iprobe(1, 0, world, &found, MPI_STATUS_IGNORE));
    EXPECT(MPIX_ERR_PROC_FAILED, MPI_Probe(MPI_ANY_SOURCE, 0, world, MPI_STATUS_IGNORE));
    EXPECT(MPIX_ERR_PROC_FAILED, MPI_Send(&value, 1, MPI_INT, 1, 0, world));
}

static void wildcards_stay_pending_and_in_order(void)
{
    MPI_Request requests[3];
    MPI_Status statuses[3];
    int values[2] = {-1, -1}, done, index, acknowledged;

    for (int i = 0; rank == 0 && i < 2; i++)
        MPI_Irecv(&values[i], 1, MPI_INT, i ? 2 : MPI_ANY_SOURCE, 0, world, &requests[i]);
    die_if(rank == 1, 1);
    if (rank == 0) {
        EXPECT(MPIX_ERR_PROC_FAILED_PENDING, MPI_Wait(&requests[0], MPI_STATUS_IGNORE));
        EXPECT(MPIX_ERR_PROC_FAILED_PENDING, MPI_Test(&requests[0], &done, MPI_STATUS_IGNORE));
        REQUIRE(!done);
        EXPECT(MPIX_ERR_PROC_FAILED_PENDING, MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE));
        REQUIRE(index == 0);
        MPI_Irecv(NULL, 0, MPI_INT, 1, 0, world, &requests[2]);
        EXPECT(MPI_ERR_IN_STATUS, MPI_Waitall(3, requests, statuses));
        REQUIRE(statuses[0].MPI_ERROR == MPIX_ERR_PROC_FAILED_PENDING &&
                statuses[1].MPI_ERROR == MPI_ERR_PENDING);
        REQUIRE(statuses[2].MPI_ERROR == MPIX_ERR_PROC_FAILED && requests[2] == MPI_REQUEST_NULL);
        MPIX_Comm_ack_failed(world, size, &acknowledged);
        EXPECT(MPI_SUCCESS, MPI_Testall(2, requests, &done, statuses));
        REQUIRE(acknowledged == 1 && !done);
    }
    synchronize();
    for (int i = 0; rank == 2 && i < 2; i++)
        MPI_Send(&i, 1, MPI_INT, 0, 0, world);
    if (rank == 0) {
        EXPECT(MPI_SUCCESS, MPI_Waitall(2, requests, statuses));
        REQUIRE(values[0] == 0 && values[1] == 1);
    }
}

static void agreement_fails_until_all_have_acknowledged(void)
{
    die_if(rank == 0, 1);
    for (int round = 0; round < 3; round++) {
        int flag = ~(1 << rank);

        if (round == 2 || (round == 1 && rank != 1))
            MPIX_Comm_failure_ack(world);
        EXPECT(round == 2 ? MPI_SUCCESS : MPIX_ERR_PROC_FAILED, MPIX_Comm_agree(world, &flag));
        REQUIRE(flag == (~((1 << size) - 1) | 1));
    }
}

static void the_living_can_make_a_communicator(void)
{
    MPI_Group all, living;
    MPI_Comm made;
    int sum = 1;

    die_if(rank == 1, 1);
    MPI_Comm_group(world, &all);
    EXPECT(MPIX_ERR_PROC_FAILED, MPI_Comm_create_group(world, all, 0, &made));
    MPI_Group_excl(all, 1, (int[]){1}, &living);
    EXPECT(MPI_SUCCESS, MPI_Comm_create_group(world, living, 0, &made));
    EXPECT(MPI_SUCCESS, MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, made));
    REQUIRE(sum == size - 1);
}

/* The victim is not a leader, so only its own group can know why the other must fail. */
static void a_death_in_the_other_group_fails_both(void)
{
    MPI_Comm half, living, inter;

    MPI_Comm_split(world, rank % 2, 0, &half);
    die_if(rank == 3, 1);
    EXPECT(MPIX_ERR_PROC_FAILED, MPI_Intercomm_create(half, 0, world, !(rank % 2), 0, &inter));
    MPIX_Comm_shrink(half, &living);
    EXPECT(MPI_SUCCESS, MPI_Intercomm_create(living, 0, world, !(rank % 2), 0, &inter));
}

static void a_death_in_a_group_without_communicator_fails_both(void)
{
    MPI_Group all, halves[2];
    MPI_Comm inter;

    MPI_Comm_group(world, &all);
    for (int side = 0; side < 2; side++)
        MPI_Group_range_incl(all, 1, (int[][3]){{side, size - 1, 2}}, &halves[side]);
    die_if(rank == 2, 1);
    EXPECT(MPIX_ERR_PROC_FAILED,
           MPI_Intercomm_create_from_groups(halves[rank % 2], 0, halves[!(rank % 2)], 0, "tag", MPI_INFO_NULL,
                                            MPI_ERRORS_RETURN, &inter));
}

static void revocation_frees_the_sender_of_a_probed_message(void)
{
    MPI_Message message;

    if (rank == 0) {
        EXPECT(MPIX_ERR_REVOKED, MPI_Send(data, LONG, MPI_BYTE, 1, 0, world));
    } else {
        MPI_Mprobe(0, 0, world, &message, MPI_STATUS_IGNORE);
        MPIX_Comm_revoke(world);
    }
    synchronize();
    if (rank == 1)
        EXPECT(MPIX_ERR_REVOKED, MPI_Mrecv(data, LONG, MPI_BYTE, &message, MPI_STATUS_IGNORE));
}

static void intercommunicators_agree_and_shrink(void)
{
    MPI_Comm half, inter, shrunk;
    int flag = ~(1 << rank), sum = 0, local, remote;

    MPI_Comm_split(world, rank % 2, 0, &half);
    MPI_Intercomm_create(half, 0, world, !(rank % 2), 0, &inter);
    die_if(rank == 0, 1);
    REQUIRE(count_failed(inter) == rank % 2);
    EXPECT(MPIX_ERR_PROC_FAILED, MPIX_Comm_agree(inter, &flag));
    REQUIRE(flag == (rank % 2 ? ~0x14 : ~0x2a));
    EXPECT(MPI_SUCCESS, MPIX_Comm_shrink(inter, &shrunk));
    MPI_Comm_size(shrunk, &local);
    MPI_Comm_remote_size(shrunk, &remote);
    REQUIRE(local == 2 + rank % 2 && remote == 3 - rank % 2);
    EXPECT(MPI_SUCCESS, MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, shrunk));
    REQUIRE(sum == (rank % 2 ? 6 : 9));
    die_if(rank % 2 == 0, 3);
    EXPECT(MPI_SUCCESS, MPIX_Comm_shrink(shrunk, &inter));
    REQUIRE(inter == MPI_COMM_NULL);
}

static void revocation_ends_every_kind_of_wait(void)
{
    MPI_Request request;
    int found;

    synchronize();
    if (rank == 0) {
        usleep(20000);
        MPIX_Comm_revoke(world);
    } else if (rank == 1) {
        EXPECT(MPIX_ERR_REVOKED, MPI_Send(data, LONG, MPI_BYTE, 2, 1, world));
    } else if (rank == 2) {
        EXPECT(MPIX_ERR_REVOKED, MPI_Probe(MPI_ANY_SOURCE, 2, world, MPI_STATUS_IGNORE));
    } else if (rank == 3) {
        EXPECT(MPIX_ERR_REVOKED, MPI_Allreduce(MPI_IN_PLACE, data, LONG, MPI_BYTE, MPI_BOR, world));
    } else {
        (rank == 4 ? MPI_Precv_init(data, 1, LONG, MPI_BYTE, 5, 0, world, MPI_INFO_NULL, &request)
                   : MPI_Psend_init(data, 1, LONG, MPI_BYTE, 4, 0, world, MPI_INFO_NULL, &request));
        if (rank == 4) {
            MPI_Start(&request);
            EXPECT(MPIX_ERR_REVOKED, MPI_Wait(&request, MPI_STATUS_IGNORE));
        }
        for (found = false; !found;)
            MPIX_Comm_is_revoked(world, &found);
        MPI_Request_free(&request);
    }
    EXPECT(MPIX_ERR_REVOKED, MPI_Send(data, 1, MPI_BYTE, 0, 0, world));
    EXPECT(MPIX_ERR_REVOKED, MPI_Recv(data, 1, MPI_BYTE, MPI_PROC_NULL, 0, world, MPI_STATUS_IGNORE));
    EXPECT(MPIX_ERR_REVOKED, MPI_Iprobe(1, 1, world, &found, MPI_STATUS_IGNORE));
    EXPECT(MPI_SUCCESS, MPI_Barrier(MPI_COMM_WORLD));
}

/* Of 12 ranks, rank 0 tells 1, 2, 4 and 8. Nobody but rank 11 can pass anything on. */
static void revocation_passes_the_dead_and_those_that_have_freed_it(void)
{
    if (rank > 0 && rank < 11)
        MPI_Comm_free(&world);
    synchronize();
    if (rank == 0)
        MPIX_Comm_revoke(world);
    if (rank == 1 || rank == 5) { /* they die with the news unread */
        usleep(50000);
        raise(SIGKILL);
    }
    if (rank == 11)
        EXPECT(MPIX_ERR_REVOKED, MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, world, MPI_STATUS_IGNORE));
}

/* The first broadcasts leave every cell of the root's buffer unread. The caller counts the later ones. */
static void broadcasts_regain_their_buffer(void)
{
    MPI_Comm shrunk;

    for (int i = 0; i < 100; i++)
        MPI_Bcast(data, 8, MPI_BYTE, 0, world);
    MPI_Barrier(world);
    for (int i = 0; rank == 0 && i < 16; i++)
        MPI_Bcast(data, 8, MPI_BYTE, 0, world);
    die_if(rank == 1, 1);
    MPIX_Comm_shrink(world, &shrunk);
    for (int i = 0, value; i < 1000; i++) {
        value = rank ? -1 : i;
        REQUIRE(MPI_Bcast(&value, 1, MPI_INT, 0, shrunk) == MPI_SUCCESS && value == i);
        MPI_Barrier(shrunk);
    }
}

static void abort_on_self_is_a_death(void)
{
    synchronize();
    if (rank == 1)
        MPI_Abort(MPI_COMM_SELF, 5);
    EXPECT(MPIX_ERR_PROC_FAILED, MPI_Barrier(world));
}

static void finalize_does_not_wait_for_lost_messages(void)
{
    MPI_Request request;

    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    MPI_Bsend(data, LONG, MPI_BYTE, 1, 0, world);
    MPI_Isend(data, LONG, MPI_BYTE, 1, 0, world, &request);
    MPI_Request_free(&request);
    if (rank == 1)
        raise(SIGKILL);
}

/* It uses no other call, so that the caller can count the connections that these make. */
static void revoke_and_shrink_only(void)
{
    MPI_Comm shrunk;
    int is_revoked = false;

    synchronize(); /* a rank that has yet to make the communicator would cause further messages */
    if (rank == 0)
        MPIX_Comm_revoke(world);
    while (!is_revoked)
        MPIX_Comm_is_revoked(world, &is_revoked);
    EXPECT(MPI_SUCCESS, MPIX_Comm_shrink(world, &shrunk));
}

#define CASE(name)  \
    {               \
#name, name \
    }

static const struct {
    const char *name;
    void (*run)(void);
} cases[] = {
    CASE(collectives_fail_in_every_form),
    CASE(collectives_that_the_dead_have_finished_succeed),
    CASE(what_the_dead_have_sent_arrives),
    CASE(wildcards_stay_pending_and_in_order),
    CASE(agreement_fails_until_all_have_acknowledged),
    CASE(the_living_can_make_a_communicator),
    CASE(a_death_in_the_other_group_fails_both),
    CASE(a_death_in_a_group_without_communicator_fails_both),
    CASE(revocation_frees_the_sender_of_a_probed_message),
    CASE(intercommunicators_agree_and_shrink),
    CASE(revocation_ends_every_kind_of_wait),
    CASE(revocation_passes_the_dead_and_those_that_have_freed_it),
    CASE(broadcasts_regain_their_buffer),
    CASE(abort_on_self_is_a_death),
    CASE(finalize_does_not_wait_for_lost_messages),
    CASE(revoke_and_shrink_only),
};

int main(int argc, char **argv)
{
    size_t chosen = 0;

    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPIX_Comm_shrink(MPI_COMM_WORLD, &world);
    while (strcmp(cases[chosen].name, argv[1]) != 0)
        REQUIRE(++chosen < sizeof cases / sizeof *cases);
    cases[chosen].run();
    EXPECT(MPI_SUCCESS, MPI_Finalize());
    puts("ok");
    return 0;
}
