/* windows FLAVOR death|revocation: runs each kind of epoch on a window until that fails, and frees it at
 * once. A window of the survivors must then work. With deaths it needs seven ranks. */
#include <stdint.h>

#include "recovering.h"

/* A run is long enough to be copied by CMA, or pulled by its target. */
enum { RUN = 8192, BURST = 64, WORDS = BURST * RUN, POISON = 0x5a };
enum epoch { FENCE, POST_START, EXCLUSIVE, LOCK_ALL, STREAM, EPOCHS };

static const char *flavor;
static MPI_Comm comm;
static MPI_Win win;
static MPI_Aint bases[32];
static int rank, size, chosen; /* the rank that dies or revokes */
static int64_t *words, own_words[WORDS], sent[RUN], fetched[2 * RUN];

static MPI_Aint at(int target, int word)
{
    return bases[target] + word * (MPI_Aint)sizeof *words;
}

static void create(void)
{
    MPI_Aint base = 0;

    rank = rank_in(comm);
    size = size_of(comm);
    words = own_words;
    if (strcmp(flavor, "allocate") == 0) {
        CHECK(!MPI_Win_allocate(sizeof own_words, 1, MPI_INFO_NULL, comm, &words, &win));
    } else if (strcmp(flavor, "create") == 0) {
        CHECK(!MPI_Win_create(words, sizeof own_words, 1, MPI_INFO_NULL, comm, &win));
    } else {
        CHECK(!MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &win) &&
              !MPI_Win_attach(win, words, sizeof own_words));
        MPI_Get_address(words, &base);
    }
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    memset(words, 0, sizeof own_words);
    CHECK(!MPI_Allgather(&base, 1, MPI_AINT, bases, 1, MPI_AINT, comm));
    await_survivors(comm);
}

static int put(int target, int word, int count)
{
    return MPI_Put(sent, count, MPI_INT64_T, target, at(target, word), count, MPI_INT64_T, win);
}

static int put_to_next(void)
{
    int error = put((rank + 1) % size, 0, RUN);

    return error ? error : put((rank + 1) % size, RUN, 1);
}

static int run_active(enum epoch epoch, int round)
{
    MPI_Group group;
    int error;

    MPI_Win_get_group(win, &group);
    if (epoch == FENCE)
        (void)((error = MPI_Win_fence(0, win)) || (error = put_to_next()) || (error = MPI_Win_fence(0, win)));
    else
        (void)((error = MPI_Win_post(group, 0, win)) || (error = MPI_Win_start(group, 0, win)) ||
               (error = put_to_next()) || (error = MPI_Win_complete(win)) || (error = MPI_Win_wait(win)));
    MPI_Group_free(&group);
    CHECK(error || (words[0] == round && words[RUN - 1] == round && words[RUN] == round));
    return error;
}

/* The two words are equal whenever nobody holds the lock. */
static int run_exclusive(int target)
{
    int error;

    if ((error = MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win)) ||
        (error = MPI_Get(fetched, 2, MPI_INT64_T, target, at(target, 0), 2, MPI_INT64_T, win)) ||
        (error = MPI_Win_flush(target, win)))
        return error;
    CHECK(fetched[0] == fetched[1]);
    if ((error = put(target, 0, 1)) || (error = MPI_Win_flush(target, win)) || (error = put(target, 1, 1))) {
        CHECK(class_of(MPI_Win_unlock(target, win)) == class_of(error));
        return error;
    }
    return MPI_Win_unlock(target, win);
}

/* Leaves operations outstanding. */
static int run_lock_all(int target, int round)
{
    MPI_Request request;
    int error = round == 1 ? MPI_Win_lock_all(0, win) : MPI_Win_flush_all(win);

    if (error ||
        (error = MPI_Fetch_and_op(sent, fetched, MPI_INT64_T, target, at(target, 0), MPI_SUM, win)) ||
        (error = MPI_Win_flush(target, win)))
        return error;
    CHECK(!MPI_Rget_accumulate(sent, RUN, MPI_INT64_T, fetched, RUN, MPI_INT64_T, target, at(target, 0), RUN,
                               MPI_INT64_T, MPI_SUM, win, &request));
    if ((error = MPI_Wait(&request, MPI_STATUS_IGNORE)) ||
        (error =
             MPI_Get(fetched + RUN, RUN, MPI_INT64_T, target, at(target, 2 * RUN), RUN, MPI_INT64_T, win)))
        return error;
    return MPI_Accumulate(sent, RUN, MPI_INT64_T, target, at(target, RUN), RUN, MPI_INT64_T, MPI_SUM, win);
}

/* The chosen rank has nothing in flight that could delay its MPI_Win_free, and the others have much. */
static int run_stream(int round)
{
    if (rank == chosen)
        return usleep(4000);
    int error = round == 1 ? MPI_Win_lock_all(MPI_MODE_NOCHECK, win) : MPI_Win_flush_all(win);
    for (int i = 0; i < BURST && !error; i++)
        error = put(chosen, i * RUN, RUN);
    return error;
}

static int run(enum epoch epoch, int round)
{
    for (int i = 0; i < RUN && (epoch != LOCK_ALL || round == 1); i++)
        sent[i] = round;
    if (epoch == STREAM)
        return run_stream(round);
    if (epoch == FENCE || epoch == POST_START)
        return run_active(epoch, round);
    return epoch == EXCLUSIVE ? run_exclusive(round % size) : run_lock_all(round % size, round);
}

static bool is_poisoned(const void *memory, size_t length)
{
    return *(const char *)memory == POISON && memcmp(memory, (const char *)memory + 1, length - 1) == 0;
}

static void check_failed_window(int class)
{
    MPI_Request request;

    CHECK(class_of(MPI_Win_fence(0, win)) == class && class_of(MPI_Win_flush_all(win)) == class);
    CHECK(class_of(MPI_Win_flush(rank, win)) == class && class_of(MPI_Win_sync(win)) == class);
    CHECK(!MPI_Rget(fetched, 1, MPI_INT64_T, 0, at(0, 0), 1, MPI_INT64_T, win, &request));
    CHECK(class_of(MPI_Wait(&request, MPI_STATUS_IGNORE)) == class);
}

/* A rank that revokes frees the window and reuses its memory while the others are still accessing it. */
static void fail_window(enum epoch epoch, bool kills)
{
    int class = kills ? MPIX_ERR_PROC_FAILED : MPIX_ERR_REVOKED, error = 0;

    create();
    chosen = (int)(random() % size);
    bool is_chosen = rank == chosen;
    int last_round = is_chosen && !kills ? 5 : INT32_MAX;
    if (is_chosen && kills)
        die_within(5000);
    else
        random();
    for (int round = 1; !error && round <= last_round; round++)
        error = run(epoch, round);
    if (error) {
        CHECK(class_of(error) == class);
        check_failed_window(class);
        memset(fetched, POISON, sizeof fetched);
    } else {
        MPIX_Comm_revoke(comm);
    }
    CHECK(MPI_Win_free(&win) == MPI_SUCCESS && win == MPI_WIN_NULL);
    if (!error)
        memset(fetched, POISON, sizeof fetched);
    memset(own_words, POISON, sizeof own_words);
    CHECK(class_of(MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &win)) == class);
    replace_by_survivors(&comm);
    CHECK(is_poisoned(own_words, sizeof own_words) && is_poisoned(fetched, sizeof fetched));
}

int main(int argc, char **argv)
{
    start(&argc, &argv);
    flavor = argv[1];
    comm = MPI_COMM_WORLD;
    replace_by_survivors(&comm);
    for (enum epoch epoch = 0; epoch < EPOCHS; epoch++)
        fail_window(epoch, strcmp(argv[2], "death") == 0);
    create();
    CHECK(!run(EXCLUSIVE, 1) && !MPI_Barrier(comm) && !run(FENCE, 2) && !MPI_Win_free(&win));
    return finish();
}
