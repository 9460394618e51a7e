/* Every pair of ranks exchanges messages of all lengths, while the ranks in the bit mask VICTIMS are killed.
 * Only point-to-point calls are made, so what is tested is the transports and the fetching of addresses. */
#include <signal.h>

#include "../mpi/harness.h"
#include <mpi-ext.h>

enum { ROUNDS = 40, LONGEST = 600 * KiB, POISON = 0x55 };

static bool is_victim(int which)
{
    return test_setting("VICTIMS", 0) >> which & 1;
}

/* MPI_Init has not been called yet. */
static int rank_in_job(void)
{
    return (int)test_setting("PMIX_RANK", 0);
}

static void start(void)
{
    test_init(NULL, NULL);
    CHECK_OK(MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN));
}

static int length_of(int round)
{
    static const int longest[] = {40, 200, 4 * KiB, 60 * KiB, LONGEST};
    struct random random = random_stream(1000 + (uint64_t)round);

    return 1 + random_below(&random, longest[round % LENGTH(longest)]);
}

static bool has_succeeded(int code, int peer)
{
    CHECK_THAT(code == MPI_SUCCESS || (is_victim(peer) && class_of(code) == MPIX_ERR_PROC_FAILED),
               "error %d with rank %d", code, peer);
    return code == MPI_SUCCESS;
}

/* A receive that has failed leaves its buffer poisoned, and is not repeated. */
static void exchange(int round, char *in, bool *is_lost)
{
    static char out[LONGEST];
    MPI_Request(*requests)[2] = allocate((size_t)size, sizeof *requests);
    int length = length_of(round);

    FOR (i, length)
        out[i] = pattern(rank + round, (size_t)i);
    FOR (peer, size) {
        if (is_lost[peer])
            continue;
        CHECK_OK(
            MPI_Irecv(in + (size_t)peer * LONGEST, length, MPI_BYTE, peer, round, WORLD, &requests[peer][0]));
        CHECK_OK(MPI_Isend(out, length, MPI_BYTE, peer, round, WORLD, &requests[peer][1]));
    }
    FOR (peer, size) {
        char *bytes = in + (size_t)peer * LONGEST;

        if (is_lost[peer])
            continue;
        is_lost[peer] = !has_succeeded(MPI_Wait(&requests[peer][0], MPI_STATUS_IGNORE), peer);
        if (is_lost[peer])
            memset(bytes, POISON, LONGEST);
        FOR (i, is_lost[peer] ? 0 : length)
            CHECK_THAT(bytes[i] == pattern(peer + round, (size_t)i), "byte %d from rank %d is wrong", i,
                       peer);
        has_succeeded(MPI_Wait(&requests[peer][1], MPI_STATUS_IGNORE), peer);
    }
    free(requests);
}

static void die_in(int microseconds)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    timer_t timer;

    CHECK_OK(timer_create(CLOCK_MONOTONIC, &event, &timer));
    CHECK_OK(
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1 + 1000L * microseconds}, NULL));
}

static void await_death_of(int victim)
{
    CHECK_CLASS(MPI_Recv(NULL, 0, MPI_BYTE, victim, ROUNDS, WORLD, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
}

/* A quarter of the victims die during their first contacts. */
static void exchange_and_finish(int rounds)
{
    struct random random = random_stream(1 + (uint64_t)rank);
    int last_round = random_below(&random, 4) ? random_below(&random, rounds) : 0;
    char *in = allocate((size_t)size, LONGEST);
    bool *is_lost = allocate((size_t)size, sizeof *is_lost);

    FOR (round, rounds) {
        if (is_victim(rank) && round == last_round)
            die_in(random_below(&random, 10 << random_below(&random, 10)));
        exchange(round, in, is_lost);
    }
    if (is_victim(rank))
        pause();
    FOR (peer, size) {
        if (is_victim(peer))
            await_death_of(peer);
        FOR (i, is_lost[peer] ? LONGEST : 0)
            CHECK_THAT(in[(size_t)peer * LONGEST + (size_t)i] == POISON,
                       "rank %d has written after its failure", peer);
    }
    free(in);
    free(is_lost);
    printf("rank %d has survived\n", rank);
    CHECK_OK(MPI_Finalize());
}

static void at_seeded_instants(void)
{
    start();
    exchange_and_finish(scaled(ROUNDS));
}

static void before_mpi_init(void)
{
    if (is_victim(rank_in_job()))
        raise(SIGKILL);
    start();
    exchange_and_finish(2);
}

/* Ranks 0 and 1 are on one node. The first takes on the fetch for the other node, which starts only after its
 * death. */
static void while_fetching_addresses(void)
{
    MPI_Request request;

    while (rank_in_job() > 1 && access("dead", F_OK) != 0)
        usleep(1000);
    start();
    if (rank == 0) {
        CHECK_OK(MPI_Isend(NULL, 0, MPI_BYTE, size - 1, 0, WORLD, &request));
        raise(SIGKILL);
    }
    await_death_of(0);
    CHECK_OK(fclose(fopen("dead", "w")));
    exchange_and_finish(2);
}

TEST_MAIN_WITHOUT_INIT(CASE(at_seeded_instants), CASE(before_mpi_init), CASE(while_fetching_addresses))
