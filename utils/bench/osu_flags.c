/* The flags of the OSU Micro-Benchmarks 7.4 that verbena-bench refuses, each with what comes nearest. They
 * are kept from getopt, since they would make abbreviations of its long options ambiguous. */
#include "options.h"

#include <string.h>

static const struct osu_flag {
    char letter;
    const char *name, *advice;
} refused[] = {
    {'a', "--array-size", "nothing computes on a GPU. -t sets the calls of MPI_Test while the CPU computes"},
    {'d', "--accelerator", "buffers are in the host's memory. --touch has the CPU write and read them"},
    {'D', "--ddt", "all data is contiguous. -m sets its size"},
    {'G', "--graph",
     "store the results with -o, and draw them with verbena-bench chart. -z shows the spread"},
    {'I', "--session", "MPI is started by MPI_Init, which the benchmark init times"},
    {'l', "--in-place", "collectives use two buffers. --touch counts the time to write and read them"},
    {'N', "--nhbr", "the neighbours are always those on a ring, as with cart:1:1. mpirun -n sets its length"},
    {'P', "--papi", "no hardware counters are read. VERBENA_REPORT=counters prints the library's own"},
    {'r', "--cuda-target", "nothing computes on a GPU. -t sets the calls of MPI_Test while the CPU computes"},
    {'u', "--validation-warmup", "-c validates after the timed iterations, whose warm-up -x sets"},
    {'V', "--vary-window", "run once for each window size, with -W"},
};

static bool is_named(const struct osu_flag *flag, const char *word)
{
    return strcspn(word, "=") == strlen(flag->name) && strncmp(word, flag->name, strlen(flag->name)) == 0;
}

const char *advice_on_osu_flag(int letter, const char *word)
{
    for (const struct osu_flag *flag = refused; flag < refused + sizeof refused / sizeof *refused; flag++)
        if (letter ? letter == flag->letter : is_named(flag, word))
            return flag->advice;
    return NULL;
}

bool asks_for_validation_log(const char *word)
{
    return strncmp(word, "-clog", strlen("-clog")) == 0 ||
           strncmp(word, "--validation=log", strlen("--validation=log")) == 0;
}
