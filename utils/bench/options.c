/* Reads the command line and explains what it refuses. */
#include "options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { TOUCH = 256, FORMAT, FILE_NAME, FSYNC, THRESHOLD, TIME_LIMIT, LIST };
enum { SIZE_MAX_BYTES = 1 << 30, ITERATIONS_MAX = 100 * 1000 * 1000, WINDOW_MAX = 1 << 16 };

static const char letters[] = ":m:i:x:W:M:fcz::t:k:p:R:b:T:w:s:o:hv";

static const struct option long_options[] = {
    {"message-size", required_argument, NULL, 'm'},
    {"iterations", required_argument, NULL, 'i'},
    {"warmup", required_argument, NULL, 'x'},
    {"window-size", required_argument, NULL, 'W'},
    {"mem-limit", required_argument, NULL, 'M'},
    {"full", no_argument, NULL, 'f'},
    {"validation", no_argument, NULL, 'c'},
    {"tail-lat", optional_argument, NULL, 'z'},
    {"percentiles", optional_argument, NULL, 'z'},
    {"threads", required_argument, NULL, 't'},
    {"test-calls", required_argument, NULL, 't'},
    {"num-test-calls", required_argument, NULL, 't'},
    {"root-rank", required_argument, NULL, 'k'},
    {"num-pairs", required_argument, NULL, 'p'},
    {"print-rate", required_argument, NULL, 'R'},
    {"p", optional_argument, NULL, 'z'}, /* still short for --percentiles */
    {"buffer-num", required_argument, NULL, 'b'},
    {"type", required_argument, NULL, 'T'},
    {"win-option", required_argument, NULL, 'w'},
    {"win-options", required_argument, NULL, 'w'},
    {"sync-option", required_argument, NULL, 's'},
    {"output", required_argument, NULL, 'o'},
    {"format", required_argument, NULL, FORMAT},
    {"touch", no_argument, NULL, TOUCH},
    {"file", required_argument, NULL, FILE_NAME},
    {"fsync", no_argument, NULL, FSYNC},
    {"threshold", required_argument, NULL, THRESHOLD},
    {"time-limit", required_argument, NULL, TIME_LIMIT},
    {"list", no_argument, NULL, LIST},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},
    {0},
};

void options_print_help(FILE *stream)
{
    fputs("Usage: mpirun -n N verbena-bench BENCHMARK [OPTION...]\n"
          "       mpirun -n N verbena-bench tune [COLLECTIVE...] [-m MIN:MAX] [--time-limit S] [-o FILE]\n"
          "       mpirun --host HOSTS verbena-bench selftest\n"
          "       verbena-bench chart [-o PICTURE] RESULTS...\n"
          "       verbena-bench --list\n"
          "\n"
          "  -m [MIN:]MAX     message sizes in bytes, doubling; K, M and G are understood\n"
          "  -i N             timed iterations for each size\n"
          "  -x N             warm-up iterations for each size\n"
          "  -W N             messages in flight in a bandwidth test (64)\n"
          "  -M BYTES         the largest buffer of a collective (512M)\n"
          "  -f               the minimum and maximum over ranks, and the iterations\n"
          "  -c               validate the data, in untimed iterations after each size\n"
          "  -z[P,P...]       percentiles of the iterations (50,90,99)\n"
          "  --touch          write what is sent and read what arrives, inside the timing\n"
          "  -t N             nonblocking collectives: calls of MPI_Test while computing (0)\n"
          "  -t [S:]R         latency_mt: sending and receiving threads (1:2)\n"
          "  -k ROOT          a collective's root: fixed:RANK, or rotate (fixed:0)\n"
          "  -p N             mbw_mr, multi_lat: the pairs that take part (half of the ranks)\n"
          "  -R 0|1           mbw_mr: whether the table has the message rate (1)\n"
          "  -b KIND          buffers for the messages in flight: single or multiple\n"
          "  -T TYPE          insist that the benchmark's datatype is this one\n"
          "  -w KIND          one-sided: allocate, create or dynamic\n"
          "  -s KIND          one-sided: flush, flush_local, lock, lock_all, fence or pscw\n"
          "  --file PATH      io: the file to create and remove (verbena-bench.tmp)\n"
          "  --fsync          io: count MPI_File_sync as part of writing\n"
          "  --threshold X    links: how many times worse than the typical link is slow (1.5)\n"
          "  --time-limit S   tune: about how many seconds it may take (120)\n"
          "  --format KIND    table, csv or json\n"
          "  -o FILE          also store the results, in --format or by the name's .csv or .json\n",
          stream);
}

__attribute__((format(printf, 2, 3))) static bool refuse(struct bench_options *options, const char *format,
                                                         ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(options->error, sizeof options->error, format, arguments);
    va_end(arguments);
    return false;
}

/* Reads up to `stop` or the end. */
static bool read_number(const char *text, char stop, long least, long most, long *value)
{
    static const char units[] = "KMG";
    char *end;

    errno = 0;
    long number = strtol(text, &end, 10);
    if (end == text || errno || number < 0)
        return false;
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    int shift = unit ? 10 * (int)(unit - units + 1) : 0;
    if (unit)
        end++;
    if ((*end && *end != stop) || number > most >> shift || number << shift < least)
        return false;
    *value = number << shift;
    return true;
}

static bool parse_number(struct bench_options *options, int flag, long least, long most, long *value)
{
    return read_number(optarg, '\0', least, most, value) ||
           refuse(options, "-%c: \"%s\" is not a number from %ld to %ld", flag, optarg, least, most);
}

/* FIRST:SECOND, where either may be empty. A lone number is the second. */
static bool read_pair(const char *text, long most, long *first, long *second)
{
    const char *colon = strchr(text, ':');

    if (!colon)
        return read_number(text, '\0', 0, most, second);
    return (colon == text || read_number(text, ':', 0, most, first)) &&
           (!colon[1] || read_number(colon + 1, '\0', 0, most, second));
}

static bool parse_percentiles(struct bench_options *options, const char *text)
{
    options->percentile_count = 0;
    for (const char *next = text;; next++) {
        char *end;
        double value = strtod(next, &end);
        if (end == next || (*end && *end != ',') || !(value > 0 && value <= 100) ||
            options->percentile_count == PERCENTILES_MAX)
            return refuse(options, "-z: \"%s\" is not a list of up to %d percentiles, such as 50,99.9", text,
                          PERCENTILES_MAX);
        options->percentiles[options->percentile_count++] = value;
        next = end;
        if (!*next)
            return true;
    }
}

/* `words` has a comma and a space between words. */
static bool parse_choice(struct bench_options *options, const char *flag, const char *words, int *choice)
{
    *choice = 0;
    for (const char *word = words; *word; word += strspn(word, ", "), ++*choice) {
        size_t length = strcspn(word, ",");
        if (length == strlen(optarg) && strncasecmp(word, optarg, length) == 0)
            return true;
        word += length;
    }
    return refuse(options, "%s: \"%s\" is not one of %s", flag, optarg, words);
}

static bool parse_threshold(struct bench_options *options)
{
    char *end;

    options->threshold = strtod(optarg, &end);
    return (!*end && options->threshold >= 1 && options->threshold < 1e9) ||
           refuse(options, "--threshold: \"%s\" is not a factor of 1 or more", optarg);
}

static bool parse_root(struct bench_options *options)
{
    static const char fixed[] = "fixed:";

    options->root = ROOT_ROTATES;
    return strcasecmp(optarg, "rotate") == 0 ||
           (strncasecmp(optarg, fixed, strlen(fixed)) == 0 &&
            read_number(optarg + strlen(fixed), '\0', 0, INT_MAX, &options->root)) ||
           refuse(options, "-k: \"%s\" is neither fixed:RANK nor rotate", optarg);
}

/* `word` is the argument that getopt has last finished with, which for a long option is the option. */
static bool refuse_unknown(struct bench_options *options, const char *word)
{
    bool is_letter = optopt > 0 && optopt < TOUCH && !strchr(letters, optopt);
    const char letter[] = {'-', (char)optopt, '\0'};
    const char *advice = advice_on_osu_flag(is_letter ? optopt : 0, word);

    if (is_letter)
        word = letter;
    return advice ? refuse(options, "%s is a flag of OSU's that is not taken here: %s", word, advice)
                  : refuse(options, "%s is not an option", word);
}

static bool *switch_of(struct bench_options *options, int flag)
{
    switch (flag) {
    case 'f':
        return &options->full;
    case 'c':
        return &options->validate;
    case 'h':
        return &options->help;
    case 'v':
        return &options->version;
    case TOUCH:
        return &options->touch;
    case FSYNC:
        return &options->fsync;
    case LIST:
        return &options->list;
    default:
        return NULL;
    }
}

static bool parse_flag(struct bench_options *options, int flag, const char *word)
{
    switch (flag) {
    case 'm':
        return read_pair(optarg, SIZE_MAX_BYTES, &options->least, &options->most) ||
               refuse(options, "-m: \"%s\" is not [MIN:]MAX, in bytes up to 1G", optarg);
    case 't':
        return read_pair(optarg, INT_MAX, &options->threads[0], &options->threads[1]) ||
               refuse(options, "-t: \"%s\" is neither a number nor SENDERS:RECEIVERS", optarg);
    case 'i':
        return parse_number(options, flag, 1, ITERATIONS_MAX, &options->iterations);
    case 'x':
        return parse_number(options, flag, 0, ITERATIONS_MAX, &options->warmup);
    case 'W':
        return parse_number(options, flag, 1, WINDOW_MAX, &options->window);
    case 'M':
        return parse_number(options, flag, 1, INT_MAX, &options->memory_limit);
    case 'z':
        return parse_percentiles(options, optarg ? optarg : "50,90,99");
    case 'k':
        return parse_root(options);
    case 'p':
        return parse_number(options, flag, 1, INT_MAX / 2, &options->pairs);
    case 'R':
        return parse_number(options, flag, 0, 1, &options->shows_rate);
    case 'b':
        return parse_choice(options, "-b", "single, multiple", &options->separate_buffers);
    case 'T':
        options->datatype = optarg;
        return true;
    case 'w':
        return parse_choice(options, "-w", "allocate, create, dynamic", &options->window_kind);
    case 's':
        return parse_choice(options, "-s", "flush, flush_local, lock, lock_all, fence, pscw",
                            &options->sync_kind);
    case FORMAT:
        return parse_choice(options, "--format", "table, csv, json", &options->format);
    case THRESHOLD:
        return parse_threshold(options);
    case TIME_LIMIT:
        return (!optarg[strspn(optarg, "0123456789")] &&
                read_number(optarg, '\0', 1, INT_MAX, &options->time_limit)) ||
               refuse(options, "--time-limit: \"%s\" is not a whole number of seconds, such as 120", optarg);
    case 'o':
    case FILE_NAME:
        *(flag == 'o' ? &options->output : &options->file) = optarg;
        return true;
    case ':':
        return refuse(options, "%s needs a value", word);
    default:
        return refuse_unknown(options, word);
    }
}

static enum format format_by_name(const char *path)
{
    const char *dot = path ? strrchr(path, '.') : NULL;

    if (dot && strcasecmp(dot, ".csv") == 0)
        return FORMAT_CSV;
    return dot && strcasecmp(dot, ".json") == 0 ? FORMAT_JSON : FORMAT_TABLE;
}

bool options_parse(struct bench_options *options, int argc, char **argv)
{
    *options = (struct bench_options){.least = -1,
                                      .most = -1,
                                      .iterations = -1,
                                      .warmup = -1,
                                      .window = 64,
                                      .memory_limit = 512L * MIB,
                                      .threads = {-1, -1},
                                      .root = -1,
                                      .pairs = -1,
                                      .time_limit = 120,
                                      .shows_rate = true,
                                      .threshold = 1.5,
                                      .format = -1,
                                      .file = "verbena-bench.tmp"};

    for (int i = 1; i < argc; i++)
        if (asks_for_validation_log(argv[i]))
            return refuse(options, "%s: -c keeps no log, and prints Pass or Fail for each size", argv[i]);
    for (int flag; (flag = getopt_long(argc, argv, letters, long_options, NULL)) != -1;) {
        bool *on = switch_of(options, flag);
        if (on)
            *on = true;
        else if (!parse_flag(options, flag, argv[optind - 1]))
            return false;
    }
    if (options->most >= 0 && options->least > options->most)
        return refuse(options, "-m: the least size, %ld, is above the greatest, %ld", options->least,
                      options->most);
    if (options->format < 0)
        options->format = format_by_name(options->output);
    options->benchmark = optind < argc ? argv[optind++] : NULL;
    options->operands = argv + optind;
    options->operand_count = argc - optind;
    return true;
}
