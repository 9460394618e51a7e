/* The processes that take part: the job, and sometimes a second one that it spawns. */
#include "deaths.h"

MPI_Comm everyone = MPI_COMM_WORLD;
static MPI_Comm between_jobs = MPI_COMM_NULL;

void world_join(struct random common, char **argv)
{
    if (is_replacement(&(struct resumption){0}))
        return;
    MPI_Comm_get_parent(&between_jobs);
    bool spawned = between_jobs != MPI_COMM_NULL;
    int size;

    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (!spawned && (size == 1 || one_in(&common, 8)) && !getenv("STRESS_NO_SPAWN"))
        MPI_Comm_spawn(argv[0], argv + 1, random_between(&common, 1, 2), MPI_INFO_NULL, 0, MPI_COMM_WORLD,
                       &between_jobs, MPI_ERRCODES_IGNORE);
    if (between_jobs != MPI_COMM_NULL)
        MPI_Intercomm_merge(between_jobs, spawned, &everyone);
}

void world_leave(void)
{
    if (between_jobs == MPI_COMM_NULL)
        return;
    MPI_Comm_disconnect(&everyone);
    MPI_Comm_disconnect(&between_jobs);
}
