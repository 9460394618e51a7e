/* Control and performance variables and their categories, before, during and after MPI.
 * Ranks: 1
 * Environment: VERBENA_TCP_TIMEOUT=77 */
#include "harness.h"

static void start_tools(void)
{
    int provided;

    CHECK_OK(MPI_T_init_thread(MPI_THREAD_FUNNELED, &provided));
    CHECK_EQ(provided, MPI_THREAD_FUNNELED);
}

static void lifetime(void)
{
    int count;

    CHECK_EQ(MPI_T_cvar_get_num(&count), MPI_T_ERR_NOT_INITIALIZED);
    start_tools();
    start_tools();
    CHECK_OK(MPI_T_finalize());
    CHECK_OK(MPI_T_pvar_get_num(&count));
    CHECK_OK(MPI_T_finalize());
    CHECK_EQ(MPI_T_finalize(), MPI_T_ERR_NOT_INITIALIZED);
}

static MPI_T_cvar_handle control(const char *name, MPI_Datatype expected, MPI_T_enum *words)
{
    MPI_T_cvar_handle handle;
    MPI_Datatype type;
    int index, count;

    CHECK_OK(MPI_T_cvar_get_index(name, &index));
    CHECK_OK(MPI_T_cvar_get_info(index, NULL, NULL, NULL, &type, words, NULL, NULL, NULL, NULL));
    CHECK(type == expected);
    CHECK_OK(MPI_T_cvar_handle_alloc(index, NULL, &handle, &count));
    CHECK_EQ(count, type == MPI_CHAR ? 1024 : 1);
    return handle;
}

static void control_variables(void)
{
    char text[1024];
    int number, length = 4;
    MPI_T_enum words;

    start_tools();
    MPI_T_cvar_handle timeout = control("VERBENA_TCP_TIMEOUT", MPI_INT, NULL), stale = timeout;
    CHECK_OK(MPI_T_cvar_read(timeout, &number));
    CHECK_EQ(number, 77);
    CHECK_EQ(MPI_T_cvar_write(timeout, &(int){0}), MPI_T_ERR_INVALID);

    MPI_T_cvar_handle wait = control("VERBENA_WAIT", MPI_INT, &words);
    CHECK_OK(MPI_T_enum_get_info(words, &number, text, &length));
    CHECK(number == 3 && strcmp(text, "VER") == 0);
    length = sizeof text;
    CHECK_OK(MPI_T_enum_get_item(words, 2, &number, text, &length));
    CHECK(strcmp(text, "yield") == 0 && length == sizeof "yield");
    CHECK_EQ(MPI_T_enum_get_item(words, 3, &number, NULL, NULL), MPI_T_ERR_INVALID_INDEX);
    CHECK_OK(MPI_T_cvar_write(wait, &number));

    MPI_T_cvar_handle interfaces = control("VERBENA_TCP_INTERFACES", MPI_CHAR, NULL);
    MPI_T_cvar_handle limit = control("VERBENA_UNEXPECTED_LIMIT", MPI_UNSIGNED_LONG_LONG, NULL);
    unsigned long long bytes = 5ULL << 32;
    CHECK_OK(MPI_T_cvar_write(interfaces, "lo"));
    CHECK_OK(MPI_T_cvar_write(limit, &bytes));
    MPI_Init(NULL, NULL);
    CHECK_EQ(MPI_T_cvar_write(timeout, &(int){5}), MPI_T_ERR_CVAR_SET_NEVER);
    MPI_Finalize();

    CHECK(MPI_T_cvar_read(interfaces, text) == MPI_SUCCESS && strcmp(text, "lo") == 0);
    CHECK(MPI_T_cvar_read(limit, &bytes) == MPI_SUCCESS && bytes == 5ULL << 32);
    CHECK(MPI_T_cvar_read(wait, &number) == MPI_SUCCESS && number == 2);
    CHECK_OK(MPI_T_cvar_handle_free(&timeout));
    CHECK(timeout == MPI_T_CVAR_HANDLE_NULL);
    CHECK_EQ(MPI_T_cvar_read(stale, &number), MPI_T_ERR_INVALID_HANDLE);
    CHECK_EQ(MPI_T_cvar_get_index("VERBENA_CALLBACK", &number), MPI_T_ERR_INVALID_NAME);
    CHECK_OK(MPI_T_finalize());
}

static MPI_T_pvar_session session;

static MPI_T_pvar_handle watch(const char *name, int class)
{
    int index, count, found_class, readonly, continuous;
    MPI_T_pvar_handle handle;

    CHECK_OK(MPI_T_pvar_get_index(name, class, &index));
    CHECK_OK(MPI_T_pvar_get_info(index, NULL, NULL, NULL, &found_class, NULL, NULL, NULL, NULL, NULL,
                                 &readonly, &continuous, NULL));
    CHECK(found_class == class && readonly == (class == MPI_T_PVAR_CLASS_LEVEL) && continuous == readonly);
    CHECK_OK(MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count));
    CHECK_EQ(count, 1);
    return handle;
}

static long long value_of(MPI_T_pvar_handle handle)
{
    unsigned long long value;

    CHECK_OK(MPI_T_pvar_read(session, handle, &value));
    return (long long)value;
}

static void send_to_self(int messages)
{
    char data[100] = "";

    FOR (i, messages)
        MPI_Sendrecv_replace(data, sizeof data, MPI_CHAR, 0, 0, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
}

static void performance_variables(void)
{
    unsigned long long value;

    start_tools();
    CHECK_OK(MPI_T_pvar_session_create(&session));
    MPI_T_pvar_handle messages = watch("messages_sent", MPI_T_PVAR_CLASS_COUNTER);
    MPI_T_pvar_handle bytes = watch("bytes_sent", MPI_T_PVAR_CLASS_COUNTER);
    MPI_T_pvar_handle peers = watch("peers", MPI_T_PVAR_CLASS_LEVEL);
    MPI_Init(NULL, NULL);
    send_to_self(1);
    CHECK(value_of(messages) == 0 && value_of(peers) == 1);

    CHECK_OK(MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES));
    send_to_self(3);
    CHECK_OK(MPI_T_pvar_stop(session, bytes));
    send_to_self(2);
    CHECK_EQ(value_of(bytes), 300);
    CHECK_OK(MPI_T_pvar_readreset(session, messages, &value));
    CHECK(value == 5 && value_of(messages) == 0);
    CHECK_OK(MPI_T_pvar_write(session, messages, &(unsigned long long){40}));
    send_to_self(2);
    CHECK_EQ(value_of(messages), 42);
    CHECK_OK(MPI_T_pvar_reset(session, MPI_T_PVAR_ALL_HANDLES));
    CHECK(value_of(bytes) == 0 && value_of(peers) == 1);
    CHECK_EQ(MPI_T_pvar_stop(session, peers), MPI_T_ERR_PVAR_NO_STARTSTOP);
    CHECK_EQ(MPI_T_pvar_reset(session, peers), MPI_T_ERR_PVAR_NO_WRITE);
    MPI_Finalize();

    CHECK_OK(MPI_T_pvar_handle_free(session, &bytes));
    CHECK_EQ(MPI_T_pvar_read(session, bytes, &value), MPI_T_ERR_INVALID_HANDLE);
    CHECK_OK(MPI_T_pvar_session_free(&session));
    CHECK_EQ(MPI_T_pvar_read(session, messages, &value), MPI_T_ERR_INVALID_SESSION);
    CHECK_OK(MPI_T_finalize());
}

static void everything_is_in_one_category(void)
{
    enum { KINDS = 4, MOST = 256 };
    int (*const listers[KINDS])(int, int, int[]) = {MPI_T_category_get_cvars, MPI_T_category_get_pvars,
                                                    MPI_T_category_get_events, MPI_T_category_get_categories};
    int totals[KINDS], counts[KINDS], members[MOST], seen[KINDS][MOST] = {[3] = {1}}, index, before, after;
    char name[64];

    start_tools();
    CHECK_OK(MPI_T_category_changed(&before));
    CHECK_OK(MPI_T_cvar_get_num(&totals[0]));
    CHECK_OK(MPI_T_pvar_get_num(&totals[1]));
    CHECK_OK(MPI_T_event_get_num(&totals[2]));
    CHECK_OK(MPI_T_category_get_num(&totals[3]));
    FOR (category, totals[3]) {
        int length = sizeof name;
        CHECK_OK(
            MPI_T_category_get_info(category, name, &length, NULL, NULL, &counts[0], &counts[1], &counts[3]));
        CHECK_OK(MPI_T_category_get_num_events(category, &counts[2]));
        CHECK(MPI_T_category_get_index(name, &index) == MPI_SUCCESS && index == category);
        FOR (kind, KINDS) {
            CHECK_OK(listers[kind](category, MOST, members));
            FOR (i, counts[kind])
                seen[kind][members[i]]++;
        }
    }
    FOR (kind, KINDS) {
        CHECK(totals[kind] > 0 && totals[kind] <= MOST);
        FOR (i, totals[kind])
            CHECK_EQ(seen[kind][i], 1);
    }
    CHECK_EQ(MPI_T_category_get_cvars(totals[3], MOST, members), MPI_T_ERR_INVALID_INDEX);
    CHECK(MPI_T_category_changed(&after) == MPI_SUCCESS && after == before);
    CHECK_OK(MPI_T_finalize());
}

TEST_MAIN_WITHOUT_INIT(CASE(lifetime), CASE(control_variables), CASE(performance_variables),
                       CASE(everything_is_in_one_category))
