/* Info objects, memory, timers, and the questions about the library and the machine.
 * Ranks: 2
 * Not in lab: all of it is local
 * Not in mpich-abi, ompi-abi: they have other versions and limits, which test_other_abis.py checks
 */
#include "harness.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static const char *value_of(MPI_Info info, const char *key)
{
    static char value[MPI_MAX_INFO_VAL + 1];
    int room = sizeof value, found;
    CHECK_OK(MPI_Info_get_string(info, key, &room, value, &found));
    return found ? value : "(none)";
}

static void info_objects(void)
{
    char key[MPI_MAX_INFO_KEY], value[8] = "-------";
    MPI_Info info, copy;
    int count, found;
    CHECK_OK(MPI_Info_create(&info));
    FOR (i, 20)
        snprintf(key, sizeof key, "key%d", i), CHECK_OK(MPI_Info_set(info, key, "first"));
    MPI_Info_set(info, "key3", "second"), CHECK_OK(MPI_Info_delete(info, "key0"));
    CHECK_OK(MPI_Info_dup(info, &copy));
    MPI_Info_free(&info), CHECK(info == MPI_INFO_NULL);
    MPI_Info_get_nkeys(copy, &count), CHECK_EQ(count, 19);
    MPI_Info_get_nthkey(copy, 2, key), CHECK_STRING(key, "key3");
    CHECK_STRING(value_of(copy, "key3"), "second"), CHECK_STRING(value_of(copy, "KEY3"), "(none)");
    MPI_Info_get_valuelen(copy, "key3", &count, &found), CHECK(found && count == 6);
    MPI_Info_get(copy, "key3", 3, value, &found), CHECK(found && memcmp(value, "sec\0---", 7) == 0);
    count = 3;
    MPI_Info_get_string(copy, "key3", &count, value, &found), CHECK(count == 7 && !strcmp(value, "se"));
    count = 0;
    MPI_Info_get_string(copy, "key4", &count, NULL, &found), CHECK_EQ(count, 6);
    MPI_Info_free(&copy);
}

static const char *numbered_key(int number)
{
    static char key[16];
    snprintf(key, sizeof key, "key%d", number);
    return key;
}

static const char *nth_key(MPI_Info info, int n)
{
    static char key[MPI_MAX_INFO_KEY];
    CHECK_OK(MPI_Info_get_nthkey(info, n, key));
    return key;
}

static void info_keeps_its_order(void)
{
    enum { KEYS = 24 };
    struct random random = random_stream(1 + rank);
    int order[KEYS], count = 0, reported;
    MPI_Info info;
    MPI_Info_create(&info);
    FOR (step, 5000) {
        int number = random_below(&random, KEYS), place = 0;
        while (place < count && order[place] != number)
            place++;
        if (place < count && random_below(&random, 2)) {
            CHECK_OK(MPI_Info_delete(info, numbered_key(number)));
            memmove(order + place, order + place + 1, (size_t)(--count - place) * sizeof *order);
        } else {
            CHECK_OK(MPI_Info_set(info, numbered_key(number), "value"));
            order[place] = number;
            count += place == count;
        }
        MPI_Info_get_nkeys(info, &reported), CHECK_EQ(reported, count);
        if (count > 0) {
            place = random_below(&random, count);
            CHECK_STRING(nth_key(info, place), numbered_key(order[place]));
        }
    }
    MPI_Info_free(&info);
}

/* A search through all keys for each would not end within the time limit. */
static void info_with_very_many_keys(void)
{
    int count = scaled(200000);
    MPI_Info info, copy;
    MPI_Info_create(&info);
    FOR (i, count)
        CHECK_OK(MPI_Info_set(info, numbered_key(i), numbered_key(i)));
    MPI_Info_dup(info, &copy);
    FOR (i, count) {
        CHECK_STRING(value_of(copy, nth_key(copy, i)), numbered_key(i));
        CHECK_STRING(nth_key(info, 0), numbered_key(i));
        CHECK_OK(MPI_Info_delete(info, numbered_key(i)));
    }
    MPI_Info_free(&info), MPI_Info_free(&copy);
}

static void info_limits(void)
{
    char text[MPI_MAX_INFO_VAL + 2] = "";
    const char *end = text + sizeof text - 1;
    MPI_Info info, environment = MPI_INFO_ENV;
    memset(text, 'x', sizeof text - 1);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN), MPI_Info_create(&info);
    CHECK_OK(MPI_Info_set(info, end - (MPI_MAX_INFO_KEY - 1), text + 1));
    CHECK_STRING(value_of(info, end - (MPI_MAX_INFO_KEY - 1)), text + 1);
    CHECK_CLASS(MPI_Info_set(info, end - MPI_MAX_INFO_KEY, "v"), MPI_ERR_INFO_KEY);
    CHECK_CLASS(MPI_Info_set(info, "", "v"), MPI_ERR_INFO_KEY);
    CHECK_CLASS(MPI_Info_set(info, "k", text), MPI_ERR_INFO_VALUE);
    CHECK_CLASS(MPI_Info_delete(info, "k"), MPI_ERR_INFO_NOKEY);
    CHECK_CLASS(MPI_Info_get_nthkey(info, 1, text), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Info_free(&environment), MPI_ERR_INFO);
    MPI_Info_free(&info);
}

static void how_it_started(void)
{
    MPI_Info info;
    CHECK_OK(MPI_Info_create_env(3, (char *[]){"solver", "-a", "b", NULL}, &info));
    CHECK_STRING(value_of(info, "command"), "solver"), CHECK_STRING(value_of(info, "argv"), "-a b");
    CHECK_EQ(strtol(value_of(MPI_INFO_ENV, "maxprocs"), NULL, 10), size);
    CHECK(strstr(value_of(MPI_INFO_ENV, "command"), "inquiries"));
    CHECK_STRING(value_of(MPI_INFO_ENV, "thread_level"), "MPI_THREAD_SINGLE");
    MPI_Info_free(&info);
}

static void versions_and_hardware(void)
{
    static char text[MPI_MAX_LIBRARY_VERSION_STRING];
    int major, minor, length;
    MPI_Info info;
    MPI_Get_version(&major, &minor), CHECK(major == 5 && minor == 0);
    MPI_Get_library_version(text, &length),
        CHECK(!strncmp(text, "Verbena ", 8) && length == (int)strlen(text));
    MPI_Get_processor_name(text, &length), CHECK(length > 0 && length == (int)strlen(text));
    CHECK_OK(MPI_Get_hw_resource_info(&info));
    CHECK_STRING(value_of(info, "hwloc://Machine"), "true");
    MPI_Info_free(&info);
    CHECK_OK(MPI_Pcontrol(1, "anything"));
}

static void binary_interface(void)
{
    int major, minor, truth = -1, falsehood = -1, known;
    MPI_Info info;
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Abi_get_version(&major, &minor), CHECK(major == 1 && minor == 0);
    MPI_Abi_get_info(&info), CHECK_STRING(value_of(info, "mpi_count_size"), "8"), MPI_Info_free(&info);
    CHECK_OK(MPI_Abi_get_fortran_info(&info));
    CHECK_STRING(value_of(info, "mpi_integer_size"), "4");
    CHECK_STRING(value_of(info, "mpi_real8_supported"), "true");
    CHECK_CLASS(MPI_Abi_set_fortran_info(info), MPI_ERR_ABI), MPI_Info_free(&info);
    MPI_Abi_get_fortran_booleans(sizeof truth, &truth, &falsehood, &known);
    CHECK(known && truth == 1 && falsehood == 0);
    CHECK_CLASS(MPI_Abi_set_fortran_booleans(sizeof truth, &truth, &falsehood), MPI_ERR_ABI);
    CHECK_CLASS(MPI_Abi_get_fortran_booleans(3, &truth, &falsehood, &known), MPI_ERR_ARG);
}

static void timers(void)
{
    double start = MPI_Wtime();
    stay_away(0.01);
    CHECK(MPI_Wtime() - start >= 0.0099);
    CHECK(MPI_Wtick() > 0 && MPI_Wtick() <= 0.01);
}

static void memory(void)
{
    static const MPI_Aint sizes[] = {0, 1, 5000, 3L * MiB};
    MPI_Info info;
    char *block;
    MPI_Info_create(&info), MPI_Info_set(info, "mpi_minimum_memory_alignment", "65536");
    FOR (i, LENGTH(sizes)) {
        CHECK_OK(MPI_Alloc_mem(sizes[i], info, &block));
        CHECK_EQ((uintptr_t)block % 65536, 0);
        memset(block, 1, sizes[i]);
        CHECK_OK(MPI_Free_mem(block));
    }
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Free_mem(block), MPI_ERR_BASE);
    CHECK_CLASS(MPI_Alloc_mem(-1, MPI_INFO_NULL, &block), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Alloc_mem(INTPTR_MAX, MPI_INFO_NULL, &block), MPI_ERR_NO_MEM);
    MPI_Info_free(&info);
}

TEST_MAIN(CASE(info_objects), CASE(info_keeps_its_order), CASE(info_with_very_many_keys), CASE(info_limits),
          CASE(how_it_started), CASE(versions_and_hardware), CASE(binary_interface), CASE(timers),
          CASE(memory))
