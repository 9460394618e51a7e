/* Decides from noisy timings whether one choice is faster than another, and whether a median is known well
 * enough. Nothing here assumes how the timings are distributed, and nothing uses MPI. */
#pragma once

#include <stdbool.h>

enum { PAIRS_MAX = 80, PAIRS_FOR_GAIN = 15 /* the fewest that can show a gain */ };

enum verdict {
    UNDECIDED,
    GAIN,     /* the challenger saves more than 5% */
    NO_GAIN,  /* it saves less than 15% */
    TOO_NOISY /* PAIRS_MAX pairs have shown neither */
};

/* Pairs of timings, each of the default and of a challenger, taken one after the other. It starts zeroed. */
struct comparison {
    int pairs, gains, large_gains;
};

enum verdict comparison_add(struct comparison *comparison, double usual, double challenger);

/* Whether the 95% confidence interval of the median lies within 10% of it. `sorted` ascends. */
bool median_is_precise(const double *sorted, int count);
