/* Times the group operations on shuffled groups of up to a million members. No job is that large, so it calls
 * the library's bodies directly. */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "core/group.h"
#include "mpi/bodies.h"

static uint64_t last_lap;

static void lap(vb_status status)
{
    if (status) {
        fprintf(stderr, "%s\n", vb_failure_text());
        exit(1);
    }
    printf("%12.2f", (double)(vb_nanoseconds() - last_lap) / VB_MILLISECOND);
    last_lap = vb_nanoseconds();
}

static void shuffle(int *ranks, int count)
{
    for (int i = 0; i < count; i++) {
        int other = (int)(random() % (i + 1));
        ranks[i] = ranks[other];
        ranks[other] = i;
    }
}

static void measure(int size, int *ranks, int *translated)
{
    struct vb_group *world = NULL, *first = NULL, *second = NULL, *both = NULL;
    int verdict = 0;

    shuffle(ranks, size);
    if (vb_group_regular(size, 0, 1, NULL, &world) || vb_group_select(world, ranks, size, &first))
        lap(VB_ERR_NO_MEMORY);
    shuffle(ranks, size);
    printf("%9d", size);
    last_lap = vb_nanoseconds();
    lap(vb_mpi_group_incl(world, size, ranks, &second));
    lap(vb_mpi_group_translate_ranks(first, size, ranks, second, translated));
    lap(vb_mpi_group_compare(second, first, &verdict));
    lap(vb_mpi_group_union(first, second, &both));
    printf("\n");
    for (int i = 0; i < size; i++)
        if (verdict != MPI_SIMILAR ||
            vb_group_member(second, translated[i]) != vb_group_member(first, ranks[i]))
            lap(vb_fail(MPI_ERR_INTERN, "wrong result"));
    vb_group_release(world), vb_group_release(first), vb_group_release(second), vb_group_release(both);
}

int main(void)
{
    enum { LARGEST = 1000 * 1000 };
    static int ranks[LARGEST], translated[LARGEST];

    printf("%9s%12s%12s%12s%12s  (ms)\n", "members", "incl", "translate", "compare", "union");
    for (int size = LARGEST / 100; size <= LARGEST; size *= 10)
        measure(size, ranks, translated);
    return 0;
}
