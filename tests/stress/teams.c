/* Overlapping communicators, made by each constructor and freed while in use. */
#include "stress.h"

struct team *team_new(MPI_Comm comm)
{
    if (comm == MPI_COMM_NULL)
        return NULL;
    struct team *team = allocate(sizeof *team);

    *team = (struct team){.comm = comm, .users = 1};
    MPI_Comm_rank(comm, &team->rank);
    MPI_Comm_size(comm, &team->size);
    return team;
}

void team_release(struct team *team)
{
    if (!team || --team->users)
        return;
    release(&team->comm);
    free(team);
}

void leave_team(struct operation *operation)
{
    team_release(operation->team);
    operation->team = NULL;
}

/* Some of the parent's ranks in a random order, by one of three calls. */
static MPI_Comm make_subset(const struct team *parent, struct random *common, int tag)
{
    int members[RANKS_MAX] = {0}, place = 0;
    int count = random_between(common, (parent->size + 1) / 2, parent->size);
    MPI_Group all, some;
    MPI_Comm made = MPI_COMM_NULL;

    random_permutation(common, members, parent->size);
    while (place < count && members[place] != parent->rank)
        place++;
    MPI_Comm_group(parent->comm, &all);
    MPI_Group_incl(all, count, members, &some);
    if (one_in(common, 3))
        MPI_Comm_split(parent->comm, place < count ? 0 : MPI_UNDEFINED, place, &made);
    else if (one_in(common, 2))
        MPI_Comm_create(parent->comm, some, &made);
    else if (place < count)
        MPI_Comm_create_group(parent->comm, some, tag, &made);
    MPI_Group_free(&some);
    MPI_Group_free(&all);
    return made;
}

/* A rotation, perhaps with one rank left out: a few ranges. */
static MPI_Comm make_ranges(const struct team *parent, struct random *common)
{
    int left_out = random_below(common, 2 * parent->size), shift = random_below(common, parent->size);
    MPI_Comm made;

    MPI_Comm_split(parent->comm, parent->rank == left_out ? MPI_UNDEFINED : 0,
                   (parent->rank + shift) % parent->size, &made);
    return made;
}

/* Long ones are divided among all ranks of both groups, which are the even and the odd ranks. */
static void reduce_between(struct thread *thread, const struct team *parent, MPI_Comm inter,
                           struct random *common)
{
    static const struct kind between_kind = {.name = "intercommunicator"};
    const struct operation operation = {&between_kind, .thread = thread};
    int count = draw_length(common, 60000), remote_size;
    int *operands = allocate(2 * (count + 1) * sizeof(int)), *sums = operands + count + 1;

    MPI_Comm_remote_size(inter, &remote_size);
    FOR (i, count)
        operands[i] = i + parent->rank;
    MPI_Allreduce(operands, sums, count, MPI_INT, MPI_SUM, inter);
    FOR (i, count)
        REQUIRE(&operation, sums[i] == remote_size * (i + remote_size - parent->rank % 2),
                "element %d of %d of the other group's sum is %d", i, count, sums[i]);
    free(operands);
}

static MPI_Comm make_by_merging(struct thread *thread, const struct team *parent, struct random *common)
{
    MPI_Comm half, inter, made;
    int side = parent->rank % 2;

    MPI_Comm_split(parent->comm, side, 0, &half);
    adopt(half, parent->comm);
    MPI_Intercomm_create(half, 0, parent->comm, !side, INT32_MAX, &inter); /* no operation has this tag */
    reduce_between(thread, parent, adopt(inter, parent->comm), common);
    MPI_Intercomm_merge(inter, !side, &made);
    release(&inter);
    release(&half);
    return made;
}

static MPI_Comm make(struct thread *thread, const struct team *parent, struct random *common)
{
    MPI_Request request;
    MPI_Comm made;

    switch (random_below(common, 12)) {
    case 0:
        MPI_Comm_idup(parent->comm, &made, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        break;
    case 1:
        MPI_Comm_split(parent->comm, parent->rank % 2, -parent->rank, &made);
        break;
    case 2:
        MPI_Comm_split_type(parent->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &made);
        break;
    case 3:
    case 4:
        return make_topology(thread, parent, common);
    case 5:
        made = parent->size > 1 ? make_by_merging(thread, parent, common) : MPI_COMM_NULL;
        break;
    case 6:
    case 7:
        made = make_ranges(parent, common);
        break;
    default:
        made = make_subset(parent, common, thread->index);
    }
    return adopt(made, parent->comm);
}

void replace_a_team(struct thread *thread, struct random common)
{
    struct team **place = &thread->teams[random_between(&common, 1, TEAMS - 1)];
    const struct team *parent = one_in(&common, 4) ? PICK(&common, thread->teams) : thread->teams[0];
    struct team *made = parent ? team_new(make(thread, parent, &common)) : NULL;

    team_release(*place);
    *place = made;
}
