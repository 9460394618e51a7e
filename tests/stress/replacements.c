/* With STRESS_DEATHS: spawns processes in the place of the dead. Ranks of either job may die meanwhile. */
#include <inttypes.h>

#include "deaths.h"

static const char variable[] = "STRESS_REPLACEMENT";

bool is_replacement(struct resumption *resumption)
{
    char *text = getenv(variable);

    if (text) {
        resumption->epoch = (int)strtol(text, &text, 10);
        resumption->common.state = strtoull(text, NULL, 10);
    }
    return text;
}

/* MPI_COMM_NULL once either side has no survivor. */
static MPI_Comm survivors_of(const struct operation *operation, MPI_Comm between)
{
    MPI_Comm shrunk;

    REQUIRE(operation, MPIX_Comm_shrink(between, &shrunk) == MPI_SUCCESS, "a shrink between jobs has failed");
    return shrunk;
}

/* An agreement gives each side the other's flags, so a second one brings its own back. That holds if both
 * sides have survivors afterwards. */
static MPI_Comm merge(const struct operation *operation, MPI_Comm between, bool is_child)
{
    MPI_Comm alive = survivors_of(operation, between), merged = MPI_COMM_NULL;

    while (alive != MPI_COMM_NULL && merged == MPI_COMM_NULL) {
        offer_to_die(IN_RECOVERY);
        int error = MPI_Intercomm_merge(alive, is_child, &merged), theirs = !error;
        REQUIRE(operation, !error || is_process_failure(error), "a merge has failed with %d", error);
        MPIX_Comm_agree(alive, &theirs);
        int ours = theirs;
        MPIX_Comm_agree(alive, &ours);
        MPI_Comm_free(&alive);
        alive = survivors_of(operation, between);
        if (!error && !(ours && theirs && alive != MPI_COMM_NULL))
            MPI_Comm_free(&merged);
        if (error)
            merged = MPI_COMM_NULL;
    }
    if (alive != MPI_COMM_NULL)
        MPI_Comm_free(&alive);
    REQUIRE(operation, MPI_Comm_disconnect(&between) == MPI_SUCCESS, "a disconnect has failed");
    return merged;
}

MPI_Comm replace_the_dead(const struct operation *operation, MPI_Comm comm, int count, char **argv,
                          struct resumption resumption)
{
    MPI_Comm children;
    MPI_Info info;
    char text[96];
    int class;

    snprintf(text, sizeof text, "%s=%d %" PRIu64, variable, resumption.epoch, resumption.common.state);
    MPI_Info_create(&info);
    MPI_Info_set(info, "env", text);
    offer_to_die(IN_A_SPAWN);
    int error = MPI_Comm_spawn(argv[0], argv + 1, count, info, 0, comm, &children, MPI_ERRCODES_IGNORE);
    int all_have_children = !error;
    MPI_Info_free(&info);
    MPI_Error_class(error, &class);
    REQUIRE(operation, !error || class == MPI_ERR_SPAWN || is_process_failure(error),
            "a spawn has failed with %d", class);
    MPIX_Comm_agree(comm, &all_have_children);
    if (!error && !all_have_children)
        MPI_Comm_free(&children);
    MPI_Comm merged = all_have_children ? merge(operation, children, false) : MPI_COMM_NULL;
    if (merged == MPI_COMM_NULL)
        return comm;
    MPI_Comm_free(&comm);
    return merged;
}

MPI_Comm join_the_survivors(const struct operation *operation)
{
    MPI_Comm parents;

    MPI_Comm_get_parent(&parents);
    MPI_Comm_set_errhandler(parents, comm_handler);
    return merge(operation, parents, true);
}
