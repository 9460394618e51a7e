/* MPI_Dims_create: the factorisation whose largest and smallest factors are closest, by a pruned search.
 * Among equals it takes the one whose smallest factor is largest, then its second smallest, and so on. */
#include <limits.h>
#include <string.h>

#include "mpi/bodies.h"

/* An int has at most 1,600 divisors and 30 prime factors, so of 31 factors the last is always 1. */
enum { DIVISORS_MAX = 1600, FACTORS_MAX = 31 };

struct search {
    int divisors[DIVISORS_MAX], divisor_count; /* rising */
    int count;
    int factors[FACTORS_MAX], best[FACTORS_MAX]; /* falling */
    int best_spread;
};

static void find_divisors(struct search *search, int number)
{
    int count = 0;

    for (int divisor = 1; divisor <= number / divisor; divisor++)
        if (number % divisor == 0)
            search->divisors[count++] = divisor;
    for (int i = count - 1; i >= 0; i--)
        if (number / search->divisors[i] != search->divisors[i])
            search->divisors[count++] = number / search->divisors[i];
    search->divisor_count = count;
}

/* Exact up to INT_MAX, and above that merely larger. */
static int64_t power(int64_t base, int exponent)
{
    int64_t result = 1;

    while (exponent-- > 0 && result <= INT_MAX)
        result *= base;
    return result;
}

static void consider(struct search *search)
{
    int last = search->count - 1, spread = search->factors[0] - search->factors[last];

    while (last > 0 && search->factors[last] == search->best[last])
        last--;
    if (spread < search->best_spread ||
        (spread == search->best_spread && search->factors[last] > search->best[last])) {
        search->best_spread = spread;
        memcpy(search->best, search->factors, sizeof search->best);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): at most FACTORS_MAX deep */
static void extend(struct search *search, int chosen, int rest)
{
    int left = search->count - chosen;

    if (left == 0) {
        consider(search);
        return;
    }
    int most = chosen ? search->factors[chosen - 1] : rest;
    for (int i = 0; i < search->divisor_count && search->divisors[i] <= most; i++) {
        int factor = search->factors[chosen] = search->divisors[i];
        if (rest % factor || power(factor, left) < rest)
            continue;
        /* To match the best, every later factor must be at least this. */
        int least = search->factors[0] - search->best_spread;
        if (least > 0 && power(least, left - 1) > rest / factor)
            return;
        extend(search, chosen + 1, rest / factor);
    }
}

vb_status vb_mpi_dims_create(int nnodes, int ndims, int *dims)
{
    int rest = nnodes, open = 0;

    if (nnodes < 1)
        return vb_fail(MPI_ERR_ARG, "nnodes is %d, but must be at least 1", nnodes);
    for (int i = 0; i < ndims; i++) {
        if (dims[i] < 0)
            return vb_fail(MPI_ERR_DIMS, "dims[%d] is %d, which is negative", i, dims[i]);
        if (dims[i] && rest % dims[i])
            return vb_fail(MPI_ERR_DIMS, "nnodes is %d, which is no multiple of the dimensions given",
                           nnodes);
        rest /= dims[i] ? dims[i] : 1;
        open += !dims[i];
    }
    if (!open)
        return rest == 1 ? VB_OK
                         : vb_fail(MPI_ERR_DIMS, "nnodes is %d, but the dimensions given make %d", nnodes,
                                   nnodes / rest);
    struct search search = {.count = (int)vb_min(open, FACTORS_MAX), .best_spread = INT_MAX};
    find_divisors(&search, rest);
    extend(&search, 0, rest);
    for (int i = 0, next = 0; i < ndims; i++)
        if (!dims[i])
            dims[i] = next < search.count ? search.best[next++] : 1;
    return VB_OK;
}
