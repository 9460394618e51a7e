/* Mistakes that VERBENA_CHECK must name, and legal uses that look like them. Each case is for two ranks, and
 * the calls that its warnings must name are marked with the case's name. */
#include <pthread.h>
#include <sys/mman.h>

#include "harness.h"

#define IGNORE MPI_STATUS_IGNORE

static int a[64], b[64], exposed[64];
static MPI_Request requests[2];

static MPI_Datatype pair_of(MPI_Datatype first, MPI_Datatype second)
{
    MPI_Datatype type;

    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){first, second}, &type);
    MPI_Type_commit(&type);
    return type;
}

static MPI_Datatype every_other_int(void)
{
    MPI_Datatype type;

    MPI_Type_vector(8, 1, 2, MPI_INT, &type);
    MPI_Type_commit(&type);
    return type;
}

static MPI_Win window(void)
{
    MPI_Win win;

    MPI_Win_create(exposed, sizeof exposed, sizeof *exposed, MPI_INFO_NULL, WORLD, &win);
    return win;
}

static void other_type(void)
{
    if (rank == 0)
        MPI_Send(a, 2, MPI_INT, 1, 0, WORLD); /* other_type */
    else
        MPI_Recv(b, 1, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE); /* other_type */
}

/* Both messages have one envelope, and the wrong one is completed first. */
static void other_order_of_fields(void)
{
    MPI_Datatype type = rank ? pair_of(MPI_INT, MPI_FLOAT) : pair_of(MPI_FLOAT, MPI_INT);

    if (rank == 0) {
        MPI_Send(a, 4, MPI_INT, 1, 0, WORLD);
        MPI_Send(a, 2, type, 1, 0, WORLD); /* other_order_of_fields */
    } else {
        MPI_Irecv(a, 4, MPI_INT, 0, 0, WORLD, &requests[0]);
        MPI_Recv_init(b, 2, type, 0, 0, WORLD, &requests[1]); /* other_order_of_fields */
        MPI_Start(&requests[1]);
        MPI_Wait(&requests[1], IGNORE);
        MPI_Wait(&requests[0], IGNORE);
        MPI_Request_free(&requests[1]);
    }
    MPI_Type_free(&type);
}

static void other_type_in_collective(void)
{
    MPI_Bcast(a, 2, rank ? MPI_FLOAT : MPI_INT, 0, WORLD); /* other_type_in_collective */
}

static void other_type_in_nonblocking(void)
{
    MPI_Igather(a, 2, MPI_INT, b, 1, MPI_DOUBLE, 0, WORLD, requests);
    MPI_Wait(requests, IGNORE); /* other_type_in_nonblocking */
}

static void one_buffer(void)
{
    MPI_Sendrecv(a, 2, MPI_INT, rank, 0, a + 1, 2, MPI_INT, rank, 0, WORLD, IGNORE); /* one_buffer */
}

static void changed_under_send(void)
{
    MPI_Isend(a, 8, MPI_INT, !rank, 0, WORLD, requests); /* changed_under_send */
    a[7]++;
    MPI_Recv(b, 8, MPI_INT, !rank, 0, WORLD, IGNORE);
    MPI_Wait(requests, IGNORE); /* changed_under_send */
}

static void changed_under_collective(void)
{
    MPI_Iallreduce(a, b, 8, MPI_INT, MPI_SUM, WORLD, requests); /* changed_under_collective */
    a[0]++;
    MPI_Wait(requests, IGNORE); /* changed_under_collective */
}

static void overlapping_receives(void)
{
    MPI_Irecv(b, 4, MPI_INT, !rank, 0, WORLD, &requests[0]);     /* overlapping_receives */
    MPI_Irecv(b + 3, 4, MPI_INT, !rank, 0, WORLD, &requests[1]); /* overlapping_receives */
    FOR (i, 2)
        MPI_Send(a, 4, MPI_INT, !rank, 0, WORLD);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void sent_before_received(void)
{
    MPI_Irecv(b, 4, MPI_INT, !rank, 0, WORLD, requests); /* sent_before_received */
    MPI_Send(b, 4, MPI_INT, !rank, 0, WORLD);            /* sent_before_received */
    MPI_Wait(requests, IGNORE);
}

static void never_received(void)
{
    if (rank == 0)
        MPI_Send(a, 4, MPI_INT, 1, 9, WORLD); /* never_received */
}

static void never_completed(void)
{
    MPI_Irecv(b, 4, MPI_INT, !rank, 0, WORLD, requests); /* never_completed */
    MPI_Send(a, 4, MPI_INT, !rank, 0, WORLD);
}

static void never_freed(void)
{
    MPI_Comm comm;
    MPI_Datatype type;

    FOR (i, 3)
        MPI_Comm_dup(WORLD, &comm); /* never_freed */
    MPI_Comm_free(&comm);
    MPI_Type_contiguous(3, MPI_INT, &type);              /* never_freed */
    MPI_Send_init(a, 1, MPI_INT, 0, 0, WORLD, requests); /* never_freed */
}

static void needs_buffering(void)
{
    FOR (i, 1000) {
        MPI_Send(a, 4, MPI_INT, !rank, 0, WORLD); /* needs_buffering */
        MPI_Recv(b, 4, MPI_INT, !rank, 0, WORLD, IGNORE);
    }
}

static void needs_buffering_across_a_barrier(void)
{
    if (rank == 0) {
        MPI_Isend(a, 4, MPI_INT, 1, 0, WORLD, requests); /* needs_buffering_across_a_barrier */
        MPI_Wait(requests, IGNORE);
    }
    MPI_Barrier(WORLD);
    if (rank == 1)
        MPI_Recv(b, 4, MPI_INT, 0, 0, WORLD, IGNORE);
}

static void *call_barrier(void *unused)
{
    MPI_Barrier(WORLD); /* beyond_thread_level */
    return unused;
}

static void beyond_thread_level(void)
{
    pthread_t thread;

    CHECK_EQ(pthread_create(&thread, NULL, call_barrier, NULL), 0);
    pthread_join(thread, NULL);
}

static void early_ready_send(void)
{
    if (rank == 0) {
        MPI_Rsend(a, 1, MPI_INT, 1, 0, WORLD); /* early_ready_send */
    } else {
        MPI_Probe(0, 0, WORLD, IGNORE);
        MPI_Recv(b, 1, MPI_INT, 0, 0, WORLD, IGNORE); /* early_ready_send */
    }
}

static void null_datatype(void)
{
    MPI_Send(NULL, 0, MPI_DATATYPE_NULL, MPI_PROC_NULL, 0, WORLD); /* null_datatype */
}

static void conflict_between_origins(void)
{
    MPI_Win win = window();

    MPI_Win_fence(0, win);
    if (rank == 0)
        MPI_Put(a, 4, MPI_INT, 1, 2, 4, MPI_INT, win); /* conflict_between_origins */
    else
        MPI_Get(b, 4, MPI_INT, 1, 5, 4, MPI_INT, win); /* conflict_between_origins */
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
}

static void conflict_in_exposure(void)
{
    MPI_Win win = window();
    MPI_Group all;

    MPI_Comm_group(WORLD, &all);
    FOR (epoch, 3) {
        MPI_Win_post(all, 0, win);
        MPI_Win_start(all, 0, win);
        if (rank == 0)
            MPI_Put(a, 1, MPI_INT, 0, epoch, 1, MPI_INT, win); /* conflict_in_exposure */
        else
            MPI_Accumulate(a, 1, MPI_INT, 0, 2, 1, MPI_INT, MPI_SUM, win); /* conflict_in_exposure */
        MPI_Win_complete(win);
        MPI_Win_wait(win);
    }
    MPI_Group_free(&all);
    MPI_Win_free(&win);
}

static void conflict_under_lock(void)
{
    MPI_Win win = window();

    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, !rank, 0, win);
    MPI_Put(a, 1, MPI_INT, !rank, 0, 1, MPI_INT, win); /* conflict_under_lock */
    MPI_Get(b, 1, MPI_INT, !rank, 0, 1, MPI_INT, win); /* conflict_under_lock */
    MPI_Win_unlock(!rank, win);
    MPI_Win_free(&win);
}

static void changed_under_put(void)
{
    MPI_Win win = window();

    MPI_Win_lock_all(0, win);
    MPI_Put(a, 1, MPI_INT, !rank, 0, 1, MPI_INT, win); /* changed_under_put */
    a[0]++;
    MPI_Win_unlock_all(win); /* changed_under_put */
    MPI_Win_free(&win);
}

static void deadlock(void)
{
    MPI_Recv(b, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, IGNORE);
}

/* The legal ones. */

static void interleaved_receives(void)
{
    MPI_Datatype type = every_other_int();

    FOR (i, 2)
        MPI_Irecv(b + i, 1, type, !rank, 0, WORLD, &requests[i]);
    MPI_Send(a, 8, MPI_INT, !rank, 0, WORLD);
    MPI_Send(a, 5, MPI_INT32_T, !rank, 0, WORLD);
    MPI_Type_free(&type);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void changes_between_elements(void)
{
    MPI_Datatype type = every_other_int();
    int is_done = false;

    MPI_Isend(a, 1, type, !rank, 0, WORLD, requests);
    a[1]++;
    MPI_Recv(b, sizeof b, MPI_PACKED, !rank, 0, WORLD, IGNORE);
    while (!is_done)
        MPI_Request_get_status(requests[0], &is_done, IGNORE);
    a[0]++;
    MPI_Wait(requests, IGNORE);
    MPI_Type_free(&type);
}

static void cancelled_and_freed(void)
{
    MPI_Status status;
    int is_cancelled;

    MPI_Issend(a, 1, MPI_DOUBLE, !rank, 0, WORLD, requests);
    MPI_Cancel(requests);
    MPI_Wait(requests, &status);
    MPI_Test_cancelled(&status, &is_cancelled);
    CHECK(is_cancelled);
    MPI_Barrier(WORLD);
    MPI_Isend(a, 2, MPI_INT, !rank, 0, WORLD, requests);
    MPI_Request_free(requests);
    MPI_Recv(b, 2, MPI_INT, !rank, 0, WORLD, IGNORE);
}

static void late_receiver(void)
{
    if (rank == 0) {
        MPI_Send(a, 1, MPI_INT, 1, 0, WORLD);
    } else {
        stay_away(0.2);
        MPI_Recv(b, 1, MPI_INT, 0, 0, WORLD, IGNORE);
    }
}

static void ordered_accesses(void)
{
    MPI_Win win = window();

    FOR (epoch, 6) {
        MPI_Win_fence(0, win);
        if (rank == epoch % 2)
            MPI_Put(a, 4, MPI_INT, 0, 0, 4, MPI_INT, win);
        MPI_Accumulate(a, 4, MPI_INT, 0, 4, 4, MPI_INT, MPI_SUM, win);
        MPI_Get(b, 4, MPI_INT, 0, 8, 4, MPI_INT, win);
    }
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    MPI_Put(a, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    MPI_Win_flush(0, win);
    MPI_Get(a, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    MPI_Win_unlock(0, win);
    MPI_Win_free(&win);
}

static void room_to_spare(void)
{
    MPI_Irecv(b, 64, MPI_INT, !rank, 0, WORLD, requests);
    MPI_Send(b + 4, 4, MPI_INT, !rank, 0, WORLD);
    MPI_Wait(requests, IGNORE);
}

static void unmapped_gap(void)
{
    size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MPI_Datatype type;

    MPI_Type_create_hvector(2, 1, 2 * (MPI_Aint)page, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Isend(pages, 1, type, !rank, 0, WORLD, requests);
    CHECK_EQ(munmap(pages + page, page), 0);
    MPI_Recv(b, 2, MPI_INT, !rank, 0, WORLD, IGNORE);
    MPI_Wait(requests, IGNORE);
    MPI_Type_free(&type);
}

static void too_late_to_cancel(void)
{
    MPI_Status status;
    int is_cancelled;

    if (rank == 0) {
        MPI_Isend(a, 1, MPI_INT, 1, 0, WORLD, requests);
        MPI_Cancel(requests);
        MPI_Wait(requests, &status);
        MPI_Test_cancelled(&status, &is_cancelled);
    }
    MPI_Bcast(&is_cancelled, 1, MPI_INT, 0, WORLD);
    if (rank == 1 && !is_cancelled)
        MPI_Recv(b, 1, MPI_INT, 0, 0, WORLD, IGNORE);
}

/* A freed receive is not checked, and its message's annotation must not be taken for that of the next. */
static void freed_receives(void)
{
    MPI_Irecv(b, 1, MPI_INT, !rank, 0, WORLD, requests);
    MPI_Request_free(requests);
    MPI_Barrier(WORLD);
    MPI_Ssend(a, 1, MPI_FLOAT, !rank, 0, WORLD);
    MPI_Barrier(WORLD);
    MPI_Sendrecv(a, 1, MPI_INT, !rank, 0, b, 1, MPI_INT, !rank, 0, WORLD, IGNORE);
}

/* With each send held for a visit of the receiver's, there would be as many visits as messages. */
static void slow_consumer(void)
{
    enum { MESSAGES = 500 };
    int visits = 0;

    FOR (i, rank == 0 ? MESSAGES : 0)
        MPI_Send(a, 1, MPI_INT, 1, 0, WORLD);
    for (int received = 0, has_come; rank == 1 && received < MESSAGES; visits++) {
        stay_away(0.1);
        MPI_Iprobe(0, 0, WORLD, &has_come, IGNORE);
        for (; has_come; received++) {
            MPI_Recv(b, 1, MPI_INT, 0, 0, WORLD, IGNORE);
            MPI_Iprobe(0, 0, WORLD, &has_come, IGNORE);
        }
    }
    CHECK(visits < MESSAGES / 2);
}

/* It needs buffering, but its receiver only polls, so the checker can merely give up the hold. */
static void polls_past_a_send(void)
{
    FOR (i, 100) {
        int has_come = false;

        FOR (tag, rank == 0 ? 2 : 0)
            MPI_Send(a, 1, MPI_INT, 1, tag, WORLD);
        while (rank == 1 && !has_come)
            MPI_Iprobe(0, 1, WORLD, &has_come, IGNORE);
        FOR (tag, rank == 1 ? 2 : 0)
            MPI_Recv(b, 1, MPI_INT, 0, tag, WORLD, IGNORE);
    }
}

TEST_MAIN(CASE(other_type), CASE(other_type_in_collective), CASE(other_type_in_nonblocking), CASE(one_buffer),
          CASE(other_order_of_fields), CASE(changed_under_send), CASE(changed_under_collective),
          CASE(overlapping_receives), CASE(sent_before_received), CASE(never_received), CASE(never_completed),
          CASE(never_freed), CASE(needs_buffering), CASE(needs_buffering_across_a_barrier),
          CASE(beyond_thread_level), CASE(early_ready_send), CASE(null_datatype),
          CASE(conflict_between_origins), CASE(conflict_in_exposure), CASE(conflict_under_lock),
          CASE(changed_under_put), CASE(deadlock), CASE(interleaved_receives), CASE(changes_between_elements),
          CASE(cancelled_and_freed), CASE(late_receiver), CASE(ordered_accesses), CASE(room_to_spare),
          CASE(unmapped_gap), CASE(too_late_to_cancel), CASE(freed_receives), CASE(slow_consumer),
          CASE(polls_past_a_send))
