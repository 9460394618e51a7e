/* Runs the collectives' cases under each COLLECTIVE=ALGORITHM among its arguments, asked for through hints.
 */
#include "collective/cases.h"

static void try_algorithm(char *argument, struct random *random)
{
    static const char *const radices[] = {"0", "2", "3", "4", "32"}, *const segments[] = {"0", "1000", "8K",
                                                                                          "40000"};
    char key[64], *algorithm = strchr(argument, '=');
    MPI_Info info;
    MPI_Comm shuffled, comm;
    CHECK(algorithm);
    *algorithm++ = '\0';
    snprintf(key, sizeof key, "verbena_coll_%s", argument);
    MPI_Info_create(&info);
    MPI_Info_set(info, key, algorithm);
    MPI_Comm_split(WORLD, 0, rank % 2 * size + rank, &shuffled);
    FOR (round, 2) {
        MPI_Info_set(info, "verbena_coll_radix", radices[random_below(random, LENGTH(radices))]);
        MPI_Info_set(info, "verbena_coll_segment", segments[random_below(random, LENGTH(segments))]);
        MPI_Comm_dup_with_info(round ? shuffled : WORLD, info, &comm);
        try_thoroughly(argument, comm, 0, round ? (int[]){12, 2103} : (int[]){3, 45003}, 2, random);
        MPI_Comm_free(&comm);
    }
    MPI_Comm_free(&shuffled);
    MPI_Info_free(&info);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    struct random random = random_stream(0);
    for (int i = 1; i < argc; i++)
        try_algorithm(argv[i], &random);
    return MPI_Finalize();
}
