/* starting [VICTIM MICROSECONDS]: the victim dies within that time of its call of MPI_Init. The survivors
 * must get through theirs, and plan their collectives alike. */
#include "recovering.h"

int main(int argc, char **argv)
{
    MPI_Comm comm = MPI_COMM_WORLD;
    bool is_victim = argc > 2 && strcmp(getenv("PMIX_RANK"), argv[1]) == 0;

    seed_random();
    if (is_victim)
        die_within(atol(argv[2]));
    start(&argc, &argv);
    if (is_victim)
        pause();
    replace_by_survivors(&comm);
    for (int root = 0; root < size_of(comm); root++) {
        int value = rank_in(comm);

        CHECK(!MPI_Bcast(&value, 1, MPI_INT, root, comm) && value == root);
        CHECK(!MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, comm) &&
              value == root * size_of(comm));
    }
    return finish();
}
