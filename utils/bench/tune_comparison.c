/* Compares the default algorithm with the others at one size. A few timings of each candidate pick one
 * challenger. Only new timings then decide whether it is faster, since the best of many is partly luck. */
#include "tune.h"

#include <float.h>
#include <stdlib.h>

enum { QUESTIONS_MAX = 256, CANDIDATES_MAX = 16, FINALISTS = 4, FIRST_ROUNDS = 2, FINAL_ROUNDS = 3 };
enum { BATCH_MICROSECONDS = 500, ITERATIONS_MAX = 200, CHECK_PAIRS = 7 };

/* A choice is not tried if the model expects it to take this many times as long as the default. */
#define HOPELESS_FACTOR 4
/* The previous size's choice is kept unless another is faster by this factor, so that noise does not split
 * rules. */
#define SWITCH_FACTOR 1.05

struct candidate {
    struct choice choice;
    double score; /* the less, the better */
};

static int by_score(const void *left, const void *right)
{
    double a = ((const struct candidate *)left)->score, b = ((const struct candidate *)right)->score;

    return (a > b) - (a < b);
}

/* Each algorithm with the model's parameters, and with some others. */
static int add_questions(const struct collective_tuning *tuning, struct choice *questions, int count)
{
    static const int radices[] = {0, 2, 4, 8};
    static const size_t segments[] = {0, (size_t)16 * KIB, (size_t)64 * KIB, (size_t)256 * KIB};
    const struct algorithms *algorithms = tuning->algorithms;

    for (const struct algorithm *it = algorithms->items; it < algorithms->items + algorithms->count; it++) {
        if (strcmp(it->collective, tuning->benchmark.name) != 0)
            continue;
        for (size_t r = 0; r < (it->has_radix ? LENGTH(radices) : 1); r++) {
            for (size_t s = 0; s < (it->has_segment ? LENGTH(segments) : 1) && count < QUESTIONS_MAX; s++) {
                if (radices[r] > job.size)
                    continue;
                questions[count] = (struct choice){.radix = radices[r], .segment = segments[s]};
                memcpy(questions[count++].algorithm, it->name, sizeof it->name);
            }
        }
    }
    return count;
}

/* Whether two choices differ only in a parameter that has no effect, such as a segment beyond the data. */
static bool run_alike(const struct choice *a, const struct choice *b)
{
    return strcmp(a->algorithm, b->algorithm) == 0 && a->radix == b->radix &&
           (a->segment == b->segment || a->estimate == b->estimate);
}

/* The first answer is the default. Every algorithm's first choice ranks ahead of any algorithm's second. */
static int list_candidates(const struct choice *answers, int answer_count, struct candidate *candidates)
{
    double limit = HOPELESS_FACTOR * answers[0].estimate;
    int count = 0;

    for (int i = 1; i < answer_count; i++) {
        bool is_new = true, is_first = true;
        for (int k = 0; k < i; k++) {
            is_new &= !run_alike(&answers[i], &answers[k]);
            is_first &= strcmp(answers[i].algorithm, answers[k].algorithm) != 0;
        }
        if (is_new && answers[i].estimate <= limit)
            candidates[count++] =
                (struct candidate){answers[i], answers[i].estimate + (is_first ? 0 : limit)};
    }
    qsort(candidates, (size_t)count, sizeof *candidates, by_score);
    return count < CANDIDATES_MAX ? count : CANDIDATES_MAX;
}

/* The slowest rank's mean time over a batch of calls, after one call that writes the plan and connects. */
static double time_choice(const struct collective_tuning *tuning, struct trial *trial,
                          const struct choice *choice)
{
    char text[64];
    MPI_Info info;

    MPI_Info_create(&info);
    snprintf(text, sizeof text, "verbena_coll_%s", tuning->benchmark.name);
    MPI_Info_set(info, text, choice->algorithm);
    snprintf(text, sizeof text, "%d", choice->radix);
    MPI_Info_set(info, "verbena_coll_radix", text);
    snprintf(text, sizeof text, "%zu", choice->segment);
    MPI_Info_set(info, "verbena_coll_segment", choice->segment ? text : WHOLE_SEGMENT);
    MPI_Comm_set_info(tuning->comm, info);
    MPI_Info_free(&info);
    return trial_time(trial).most;
}

/* Also sets the length of a batch. */
static bool open_trial(const struct collective_tuning *tuning, size_t bytes, const struct choice *usual,
                       struct trial *trial)
{
    /* A rule's size is one rank's block, but OSU's size for these two is the whole vector. */
    bool in_parts = strncmp(tuning->benchmark.name, "reduce_scatter", strlen("reduce_scatter")) == 0;

    *trial = trial_new(&tuning->benchmark, tuning->options, in_parts ? bytes * (size_t)job.size : bytes);
    trial->comm = tuning->comm;
    if (!trial_open(trial))
        return false;
    /* The call keeps its communicator. The barriers between calls must not change with the choice's radix. */
    trial->comm = MPI_COMM_WORLD;
    trial->warmup = trial->iterations = 1;
    double fitting = BATCH_MICROSECONDS / (time_choice(tuning, trial, usual) + 0.1);
    trial->iterations = tuning->options->iterations > 0 ? tuning->options->iterations
                        : fitting < ITERATIONS_MAX      ? 1 + (long)fitting
                                                        : ITERATIONS_MAX;
    return true;
}

/* A candidate's score is its least time, since noise only adds. This gets half of the time that is left. */
static const struct choice *pick_challenger(const struct collective_tuning *tuning, struct trial *trial,
                                            struct candidate *candidates, int count,
                                            const struct choice *preferred)
{
    double deadline = (MPI_Wtime() + tuning->deadline) / 2;

    for (int i = 0; i < count; i++)
        candidates[i].score = DBL_MAX;
    for (int round = 0; round < FIRST_ROUNDS + FINAL_ROUNDS && count > 1; round++) {
        if (round == FIRST_ROUNDS && count > FINALISTS)
            count = FINALISTS;
        for (int i = 0; i < count; i++) {
            if ((round > 0 || i > 0) && is_past(deadline, MPI_COMM_WORLD))
                break;
            double time = time_choice(tuning, trial, &candidates[i].choice);
            candidates[i].score = time < candidates[i].score ? time : candidates[i].score;
        }
        qsort(candidates, (size_t)count, sizeof *candidates, by_score);
    }
    for (int i = 0; preferred && i < count; i++)
        if (choices_equal(&candidates[i].choice, preferred) &&
            candidates[i].score <= SWITCH_FACTOR * candidates[0].score)
            return &candidates[i].choice;
    return &candidates[0].choice;
}

/* In random order, so that neither a drift nor a periodic load favours one. All ranks draw alike. */
static void time_pair(struct collective_tuning *tuning, struct trial *trial, const struct choice *usual,
                      const struct choice *challenger, double times[2])
{
    int first = rand_r(&tuning->seed) > RAND_MAX / 2;

    times[first] = time_choice(tuning, trial, first ? challenger : usual);
    times[!first] = time_choice(tuning, trial, first ? usual : challenger);
}

/* The chosen time comes from the median ratio within pairs, which is what the test is about. */
static struct outcome decide(struct collective_tuning *tuning, struct trial *trial,
                             const struct choice *usual, const struct choice *challenger)
{
    double usual_times[PAIRS_MAX], ratios[PAIRS_MAX], times[2];
    struct comparison comparison = {0};
    enum verdict verdict;

    do {
        time_pair(tuning, trial, usual, challenger, times);
        usual_times[comparison.pairs] = times[0];
        ratios[comparison.pairs] = times[0] > 0 ? times[1] / times[0] : 1;
        verdict = comparison_add(&comparison, times[0], times[1]);
    } while (verdict == UNDECIDED && !is_past(tuning->deadline, MPI_COMM_WORLD));

    double time = percentile(usual_times, (size_t)comparison.pairs, 50);
    if (verdict != GAIN)
        return (struct outcome){verdict, *usual, time, time};
    return (struct outcome){GAIN, *challenger, time, time * percentile(ratios, (size_t)comparison.pairs, 50)};
}

bool compare_choices(struct collective_tuning *tuning, size_t bytes, const struct choice *preferred,
                     struct outcome *outcome)
{
    struct choice answers[QUESTIONS_MAX] = {{.algorithm = "auto"}};
    struct candidate candidates[QUESTIONS_MAX];
    struct trial trial;
    int count = 1;

    if (preferred)
        answers[count++] = *preferred;
    count = add_questions(tuning, answers, count);
    model_complete(tuning->model, tuning->benchmark.name, bytes, answers, count);
    if (!open_trial(tuning, bytes, answers, &trial))
        return false;
    if ((count = list_candidates(answers, count, candidates)) > 0) {
        *outcome =
            decide(tuning, &trial, answers, pick_challenger(tuning, &trial, candidates, count, preferred));
    } else {
        double time = time_choice(tuning, &trial, answers);
        *outcome = (struct outcome){NO_GAIN, answers[0], time, time};
    }
    trial_close(&trial);
    return true;
}

bool is_no_slower(struct collective_tuning *tuning, size_t bytes, const struct choice *choice)
{
    struct choice usual = {.algorithm = "auto"};
    struct trial trial;
    int wins = 0, losses = 0;

    model_complete(tuning->model, tuning->benchmark.name, bytes, &usual, 1);
    if (choices_equal(&usual, choice))
        return true;
    if (is_past(tuning->deadline, MPI_COMM_WORLD) || !open_trial(tuning, bytes, &usual, &trial))
        return false;
    while (wins <= CHECK_PAIRS / 2 && losses <= CHECK_PAIRS / 2) {
        double times[2];
        time_pair(tuning, &trial, &usual, choice, times);
        ++*(times[1] <= times[0] ? &wins : &losses);
    }
    trial_close(&trial);
    return wins > losses;
}
