/* Events reach a tool in order, or are counted as dropped.
 * Ranks: 2 */
#include "harness.h"

static struct {
    int events, first, second, frees;
    MPI_Count dropped, time;
} seen;

static void on_event(MPI_T_event_instance event, MPI_T_event_registration registration,
                     MPI_T_cb_safety safety, void *state)
{
    int fields[2], source;
    MPI_Count time;

    CHECK(registration && state == &seen && safety >= MPI_T_CB_REQUIRE_MPI_RESTRICTED);
    CHECK_OK(MPI_T_event_read(event, 0, &seen.first));
    CHECK_OK(MPI_T_event_read(event, 1, &seen.second));
    CHECK_EQ(MPI_T_event_read(event, 2, fields), MPI_T_ERR_INVALID_INDEX);
    CHECK_OK(MPI_T_event_copy(event, fields));
    CHECK(fields[0] == seen.first && fields[1] == seen.second);
    CHECK(MPI_T_event_get_source(event, &source) == MPI_SUCCESS && source == 0);
    CHECK(MPI_T_event_get_timestamp(event, &time) == MPI_SUCCESS && time >= seen.time);
    seen.time = time;
    seen.events++;
}

static void on_dropped(MPI_Count count, MPI_T_event_registration registration, int source,
                       MPI_T_cb_safety safety, void *state)
{
    (void)registration, (void)source, (void)safety, (void)state;
    seen.dropped += count;
}

static void on_free(MPI_T_event_registration registration, MPI_T_cb_safety safety, void *state)
{
    (void)registration, (void)safety;
    ++*(int *)state;
}

static MPI_T_event_registration listen_to(const char *name, MPI_T_cb_safety safety)
{
    MPI_T_event_registration registration;
    int provided, index;

    memset(&seen, 0, sizeof seen);
    CHECK_OK(MPI_T_init_thread(MPI_THREAD_SINGLE, &provided));
    CHECK_OK(MPI_T_source_get_timestamp(0, &seen.time));
    CHECK_OK(MPI_T_event_get_index(name, &index));
    CHECK_OK(MPI_T_event_handle_alloc(index, NULL, MPI_INFO_NULL, &registration));
    CHECK_OK(MPI_T_event_register_callback(registration, safety, MPI_INFO_NULL, &seen, on_event));
    CHECK_OK(MPI_T_event_set_dropped_handler(registration, on_dropped));
    return registration;
}

static void stop_listening(MPI_T_event_registration registration)
{
    CHECK_OK(MPI_T_event_handle_free(registration, &seen.frees, on_free));
    CHECK_EQ(seen.frees, 1);
    CHECK_EQ(MPI_T_event_handle_free(registration, NULL, NULL), MPI_T_ERR_INVALID_HANDLE);
    CHECK_OK(MPI_T_finalize());
}

/* The other rank may have called already, so the only peer that is sure to be new is this process. */
static void peers(void)
{
    MPI_T_event_registration registration = listen_to("peer_connected", MPI_T_CB_REQUIRE_THREAD_SAFE);

    MPI_Sendrecv(NULL, 0, MPI_INT, rank, 0, NULL, 0, MPI_INT, rank, 0, WORLD, MPI_STATUS_IGNORE);
    stop_listening(registration);
    CHECK(seen.events >= 1 && seen.first == seen.second && seen.first < size);
}

static void unexpected_messages(void)
{
    MPI_T_event_registration registration =
        listen_to("message_unexpected", MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE);
    MPI_Request request;
    int got;

    MPI_Barrier(WORLD);
    MPI_Isend(&rank, 1, MPI_INT, 1 - rank, 40 + rank, WORLD, &request);
    while (seen.events == 0)
        MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &got, MPI_STATUS_IGNORE);
    MPI_Recv(&got, 1, MPI_INT, 1 - rank, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    stop_listening(registration);
    CHECK(seen.events == 1 && seen.first == 1 - rank && seen.second == 41 - rank);
}

static void lock_often(int times, MPI_T_cb_safety safety)
{
    MPI_T_event_registration registration = listen_to("window_locked", safety);
    MPI_Win win;

    MPI_Win_create(NULL, 0, 1, MPI_INFO_NULL, MPI_COMM_SELF, &win);
    FOR (i, times) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
        MPI_Win_unlock(0, win);
    }
    MPI_Win_free(&win);
    stop_listening(registration);
}

static void an_unsafe_callback_loses_events(void)
{
    lock_often(3000, MPI_T_CB_REQUIRE_THREAD_SAFE);
    CHECK(seen.events == 3000 && seen.dropped == 0 && seen.first == 0 && seen.second == 1);
    lock_often(5, MPI_T_CB_REQUIRE_NONE);
    CHECK(seen.events == 0 && seen.dropped == 5);
}

static void check_empty(MPI_Info *info)
{
    int keys;

    CHECK(MPI_Info_get_nkeys(*info, &keys) == MPI_SUCCESS && keys == 0);
    MPI_Info_free(info);
}

static void descriptions(void)
{
    MPI_T_event_registration registration = listen_to("peer_connected", MPI_T_CB_REQUIRE_NONE);
    MPI_Datatype types[3];
    MPI_Aint places[3];
    MPI_T_source_order order;
    MPI_Count ticks, most;
    MPI_Info info;
    int count = 3, bind, length = 0;

    CHECK_OK(
        MPI_T_event_get_info(0, NULL, &length, NULL, types, places, &count, NULL, &info, NULL, NULL, &bind));
    CHECK(length == sizeof "peer_connected" && count == 2 && bind == MPI_T_BIND_NO_OBJECT);
    CHECK(types[1] == MPI_INT && places[1] == sizeof(int));
    CHECK_OK(MPI_T_event_handle_set_info(registration, info));
    CHECK_OK(MPI_T_event_callback_set_info(registration, MPI_T_CB_REQUIRE_NONE, info));
    check_empty(&info);
    CHECK_OK(MPI_T_event_handle_get_info(registration, &info));
    check_empty(&info);
    CHECK_OK(MPI_T_event_callback_get_info(registration, MPI_T_CB_REQUIRE_NONE, &info));
    check_empty(&info);

    CHECK(MPI_T_source_get_num(&count) == MPI_SUCCESS && count == 1);
    CHECK_OK(MPI_T_source_get_info(0, NULL, NULL, NULL, NULL, &order, &ticks, &most, &info));
    CHECK(order == MPI_T_SOURCE_ORDERED && ticks == 1000000000 && most > ticks);
    check_empty(&info);
    CHECK_EQ(MPI_T_source_get_timestamp(1, &ticks), MPI_T_ERR_INVALID_INDEX);
    stop_listening(registration);
}

TEST_MAIN(CASE(peers), CASE(unexpected_messages), CASE(an_unsafe_callback_loses_events), CASE(descriptions))
