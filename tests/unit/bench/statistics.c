/* The tuner's statistics, on seeded samples whose true ratio is known. */
#include <criterion/criterion.h>
#include <stdlib.h>

#include "bench/tune_statistics.h"

enum { RUNS = 5000 };

/* A timing is longer than its true time by up to `spread` of it, and sometimes by a long interruption. */
struct noise {
    double spread, interruptions;
};

static const struct noise quiet = {0.03, 0.01}, busy = {0.2, 0.1}, wild = {4, 0.4};

static unsigned short stream[3] = {1, 2, 3};

static double timing(double time, struct noise noise)
{
    double interruption = erand48(stream) < noise.interruptions ? 50 * erand48(stream) : 0;

    return time * (1 + noise.spread * erand48(stream) + interruption);
}

/* How many of RUNS comparisons end in this verdict. The machine's speed changes between pairs. */
static int count_of(enum verdict wanted, double ratio, struct noise noise)
{
    int count = 0;

    for (int run = 0; run < RUNS; run++) {
        struct comparison comparison = {0};
        enum verdict verdict = UNDECIDED;

        while (verdict == UNDECIDED && comparison.pairs <= PAIRS_MAX) {
            double usual = 1 + 9 * erand48(stream), first = timing(usual, noise);

            verdict = comparison_add(&comparison, first, timing(usual * ratio, noise));
        }
        count += verdict == wanted && comparison.pairs <= PAIRS_MAX;
    }
    return count;
}

Test(tuner, a_choice_that_is_no_faster_gets_no_rule)
{
    const struct noise noises[] = {quiet, busy, wild};

    for (int i = 0; i < 3; i++) {
        cr_assert_leq(count_of(GAIN, 1.1, noises[i]), 1, "noise %d", i);
        cr_assert_leq(count_of(GAIN, 1, noises[i]), RUNS / 1000, "noise %d", i);
        /* At the margin the bound of one in 1,000 is nearly reached, so chance is allowed for. */
        cr_assert_leq(count_of(GAIN, 0.95, noises[i]), 2 * RUNS / 1000, "noise %d", i);
    }
}

Test(tuner, a_gain_beyond_the_noise_is_found)
{
    cr_assert_geq(count_of(GAIN, 0.9, quiet), RUNS * 98 / 100);
    cr_assert_geq(count_of(GAIN, 0.7, busy), RUNS * 98 / 100);
}

Test(tuner, equal_choices_have_no_gain_unless_the_noise_hides_that)
{
    cr_assert_eq(count_of(NO_GAIN, 1, quiet), RUNS);
    cr_assert_geq(count_of(NO_GAIN, 1, busy), RUNS * 98 / 100);
    cr_assert_geq(count_of(TOO_NOISY, 1, wild), RUNS * 85 / 100);
}

Test(tuner, a_clear_gain_takes_the_fewest_pairs)
{
    struct comparison comparison = {0};

    for (int pair = 1; pair < PAIRS_FOR_GAIN; pair++)
        cr_assert_eq(comparison_add(&comparison, 2, 1), UNDECIDED);
    cr_assert_eq(comparison_add(&comparison, 2, 1), GAIN);
}

/* The 95% intervals of the binomial tables: none for 5 samples, the 2nd to 8th of 9, the 6th to 15th of 20.
 */
Test(tuner, a_median_is_precise_if_its_interval_is_narrow)
{
    static const int cases[][2] = {{6, 0}, {9, 1}, {20, 5}, {50, 17}};
    double samples[50];

    cr_assert_not(median_is_precise((double[]){1, 1, 1, 1, 1}, 5));
    for (int i = 0; i < 4; i++) {
        int count = cases[i][0];

        for (int outliers = 0; outliers < count / 2; outliers++) {
            for (int k = 0; k < count; k++)
                samples[k] = k < outliers ? 0.89 : 1;
            cr_assert_eq(median_is_precise(samples, count), outliers <= cases[i][1], "%d", count);
            for (int k = 0; k < count; k++)
                samples[k] = k < count - outliers ? 1 : 1.11;
            cr_assert_eq(median_is_precise(samples, count), outliers <= cases[i][1], "%d", count);
        }
    }
}
