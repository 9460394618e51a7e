/* A sequential sign test, and the confidence interval of a median. */
#include "tune_statistics.h"

#define GAIN_RATIO 0.95
#define LARGE_GAIN_RATIO 0.85
#define MEDIAN_TOLERANCE 0.1

/* A wrong rule does more harm than a missed one, so a gain needs more evidence than its absence. */
enum { EVIDENCE_OF_GAIN = 1000, EVIDENCE_OF_NO_GAIN = 20 };

/* Wald's likelihood ratio of "four in five trials succeed" to "half of them do". If half or fewer do, the
 * chance that it ever reaches E is at most 1/E, however long the test goes on (Ville's inequality). */
static double evidence(int successes, int trials)
{
    double ratio = 1;

    for (int i = 0; i < trials; i++)
        ratio *= i < successes ? 0.8 / 0.5 : 0.2 / 0.5;
    return ratio;
}

enum verdict comparison_add(struct comparison *comparison, double usual, double challenger)
{
    int pairs = ++comparison->pairs;

    comparison->gains += challenger < GAIN_RATIO * usual;
    comparison->large_gains += challenger < LARGE_GAIN_RATIO * usual;
    double of_gain = evidence(comparison->gains, pairs);
    if (of_gain >= EVIDENCE_OF_GAIN)
        return GAIN;
    /* A gain between the two ratios satisfies both tests. While its own is going well, that one goes on. */
    if (evidence(pairs - comparison->large_gains, pairs) >= EVIDENCE_OF_NO_GAIN &&
        (of_gain < 1 || pairs >= PAIRS_MAX))
        return NO_GAIN;
    return pairs < PAIRS_MAX ? UNDECIDED : TOO_NOISY;
}

/* The number of samples below the true median is binomial. This is the greatest k for which the chance of k
 * or fewer is at most 2.5%, or -1. */
static int samples_outside_interval(int count)
{
    double chance = 1, sum;
    int k = -1;

    for (int i = 0; i < count; i++)
        chance /= 2;
    for (sum = chance; sum <= 0.025; sum += chance) {
        k++;
        chance *= (double)(count - k) / (k + 1);
    }
    return k;
}

bool median_is_precise(const double *sorted, int count)
{
    int outside = samples_outside_interval(count);

    if (outside < 0)
        return false;
    double median = sorted[(count - 1) / 2];
    return sorted[outside] >= (1 - MEDIAN_TOLERANCE) * median &&
           sorted[count - 1 - outside] <= (1 + MEDIAN_TOLERANCE) * median;
}
