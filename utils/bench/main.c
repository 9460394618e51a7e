/* verbena-bench: finds the benchmark that the command line names, and runs it. It uses only standard MPI:
 * `mpicc -O2 -pthread *.c` in this folder builds it against any library. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "benchmark.h"
#include "selftest.h"

static family_function *const families[] = {
    point_to_point_at, collective_at, construction_at, links_at, one_sided_at, io_at,
};

/* OSU's own names, such as osu_latency, are understood too. */
static bool find(const char *name, struct benchmark *benchmark)
{
    if (strncmp(name, "osu_", strlen("osu_")) == 0)
        name += strlen("osu_");
    for (size_t family = 0; family < LENGTH(families); family++)
        for (size_t i = 0; families[family](i, benchmark); i++)
            if (strcmp(benchmark->name, name) == 0)
                return true;
    return false;
}

static void list(void)
{
    struct benchmark benchmark;

    for (size_t family = 0; family < LENGTH(families); family++)
        for (size_t i = 0; families[family](i, &benchmark); i++)
            printf("%-33s%s\n", benchmark.name, benchmark.title);
}

static _Noreturn void chart(char **arguments)
{
    arguments[0] = sibling_command("verbena-bench-chart");
    execvp(arguments[0], arguments);
    job_abort("cannot run %s: %s", arguments[0], strerror(errno));
}

/* Whether the operands are OSU's two for where each side's buffer is, and have only these letters. */
static bool are_buffer_places(const struct bench_options *options, const char *letters)
{
    return options->operand_count == 2 && !options->operands[0][strspn(options->operands[0], letters)] &&
           !options->operands[1][strspn(options->operands[1], letters)];
}

/* Usage errors are printed after MPI has started, so that only rank 0 prints them. */
int main(int argc, char **argv)
{
    struct bench_options options;
    struct benchmark benchmark;

    if (argc > 1 && strcmp(argv[1], "chart") == 0)
        chart(argv + 1);
    if (argc > 2 && strcmp(argv[1], SELFTEST_CHILD) == 0)
        selftest_child(argv[2], argv[3]);
    if (argc == 2 && strcmp(argv[1], "selftest") == 0)
        selftest();
    bool parsed = options_parse(&options, argc, argv);
    if (parsed && (options.help || options.list)) {
        options.help ? options_print_help(stdout) : list();
        return EXIT_SUCCESS;
    }
    bool found = parsed && options.benchmark && find(options.benchmark, &benchmark);

    job_start(found && benchmark.threads);
    if (!parsed)
        job_usage_error("%s. See verbena-bench --help.", options.error);
    if (options.version) {
        if (job.rank == 0)
            printf("verbena-bench, results format %d, on %s\n", REPORT_FORMAT_VERSION, job.library);
        job_end(EXIT_SUCCESS);
    }
    if (!options.benchmark)
        job_usage_error("name a benchmark, as in: mpirun -n 2 verbena-bench latency. See --list and --help.");
    if (strcmp(options.benchmark, "tune") == 0) {
        if (options.root != -1)
            job_usage_error("-k: tune always uses rank 0 for the root");
        tune(&options);
        job_end(EXIT_SUCCESS);
    }
    if (strcmp(options.benchmark, "selftest") == 0)
        job_usage_error("selftest takes no options");
    if (!found)
        job_usage_error("%s is not a benchmark. See verbena-bench --list.", options.benchmark);
    if (are_buffer_places(&options, "HDM") && !are_buffer_places(&options, "H"))
        job_usage_error("buffers are in the host's memory, which OSU calls H H, and not in a GPU's");
    if (options.operand_count > 0 && !are_buffer_places(&options, "H"))
        job_usage_error("one benchmark runs at a time, so \"%s\" is one word too many", options.operands[0]);
    options.benchmark = benchmark.name;

    bool right = benchmark_run(&benchmark, &options);
    if (!right && job.rank == 0)
        fputs("verbena-bench: the data that arrived was wrong\n", stderr);
    job_end(right ? EXIT_SUCCESS : EXIT_FAILURE);
}
