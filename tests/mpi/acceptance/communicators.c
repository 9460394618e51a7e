/* MPI_Alltoallw, groups and MPI_Intercomm_create, on up to 64 ranks. The last three cases ask for more
 * than the standard does.
 * Ranks: 2 3 4 7
 * Everywhere: these operations are the heart of the library */
#include "harness.h"

enum { MAX = 64 };

/* Block (a, b) has its own length, a quarter of them none, and each side its own layout. */
static void alltoallw_on(MPI_Comm comm, int peers, bool in_place)
{
    enum { ROOM = 8000 };
    CHECK(size >= 2 && size <= MAX);
    int me = rank_in(comm), counts[MAX], offsets[MAX], lengths[MAX];
    int *out = allocate(peers, ROOM * sizeof(int)), *in = allocate(peers, ROOM * sizeof(int));
    MPI_Datatype plain[MAX], spaced[MAX];
    FOR (i, peers * ROOM)
        in[i] = -1;
    FOR (peer, peers) {
        int at = (peers - 1 - peer) * ROOM;
        lengths[peer] = (me + peer) % 4 * ((me + peer) % 3 ? 1300 : 2);
        counts[peer] = 1;
        offsets[peer] = at * (int)sizeof(int);
        plain[peer] = MPI_INT;
        MPI_Type_vector(lengths[peer], 1, 2, MPI_INT, &spaced[peer]);
        MPI_Type_commit(&spaced[peer]);
        FOR (i, lengths[peer])
            *(in_place ? &in[at + 2 * i] : &out[at + i]) = (me * MAX + peer) * ROOM + i;
    }
    MPI_Alltoallw(in_place ? MPI_IN_PLACE : out, lengths, offsets, plain, in, counts, offsets, spaced, comm);
    FOR (peer, peers) {
        FOR (i, ROOM)
            CHECK(in[(peers - 1 - peer) * ROOM + i] ==
                  (i % 2 || i / 2 >= lengths[peer] ? -1 : (peer * MAX + me) * ROOM + i / 2));
        MPI_Type_free(&spaced[peer]);
    }
    free(out);
    free(in);
}

static void alltoallw(void)
{
    alltoallw_on(WORLD, size, false);
}
static void alltoallw_in_place(void)
{
    alltoallw_on(WORLD, size, true);
}

static void groups(void)
{
    MPI_Group world, reversed, alike, again;
    MPI_Comm comm;
    int backwards[1][3] = {{size - 1, 0, -1}}, same_parity[1][3] = {{rank % 2, size - 1, 2}};
    int from[MAX + 1], to[MAX + 1], verdict;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_range_incl(world, 1, backwards, &reversed);
    MPI_Group_range_incl(reversed, 1, backwards, &again);
    MPI_Group_range_incl(world, 1, same_parity, &alike);
    MPI_Group_compare(world, reversed, &verdict);
    CHECK(verdict == MPI_SIMILAR);
    MPI_Group_compare(world, again, &verdict);
    CHECK(verdict == MPI_IDENT);
    MPI_Group_compare(world, alike, &verdict);
    CHECK(verdict == MPI_UNEQUAL);
    FOR (i, size)
        from[i] = i;
    from[size] = MPI_PROC_NULL;
    MPI_Group_translate_ranks(reversed, size + 1, from, alike, to);
    FOR (i, size)
        CHECK(to[i] == ((size - 1 - i) % 2 == rank % 2 ? (size - 1 - i) / 2 : MPI_UNDEFINED));
    CHECK(to[size] == MPI_PROC_NULL);
    MPI_Group_translate_ranks(world, 1, from, MPI_GROUP_EMPTY, to);
    CHECK(to[0] == MPI_UNDEFINED);
    MPI_Comm_create(WORLD, alike, &comm);
    CHECK(rank_in(comm) == rank / 2 && size_of(comm) == (size + 1 - rank % 2) / 2);
    MPI_Comm_free(&comm);
    MPI_Comm_create(WORLD, MPI_GROUP_EMPTY, &comm);
    CHECK(comm == MPI_COMM_NULL);
    MPI_Group_free(&world);
    MPI_Group_free(&reversed);
    MPI_Group_free(&alike);
    MPI_Group_free(&again);
}

/* The first third of the ranks against the rest, each side led by its last rank. */
static int low_size(void)
{
    return (size + 2) / 3;
}
static int is_low(void)
{
    return rank < low_size();
}
static int remote_leader(void)
{
    return is_low() ? size - 1 : low_size() - 1;
}
static MPI_Comm own_side(void)
{
    MPI_Comm side;
    MPI_Comm_split(WORLD, is_low(), rank, &side);
    return side;
}

static MPI_Comm bridge(MPI_Comm side)
{
    MPI_Comm inter;
    MPI_Intercomm_create(side, size_of(side) - 1, WORLD, remote_leader(), 42, &inter);
    return inter;
}

/* The sides have made different numbers of communicators, so an id free on one may be taken on the other. */
static void intercomm_isolation(void)
{
    enum { EXTRA = 9 };
    MPI_Comm side = own_side(), extra[EXTRA];
    MPI_Request decoys[EXTRA];
    int extras = is_low() ? EXTRA : 0, caught[EXTRA], got, done, me = rank_in(side);
    FOR (i, extras) {
        MPI_Comm_dup(side, &extra[i]);
        MPI_Irecv(&caught[i], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, extra[i], &decoys[i]);
    }
    MPI_Comm inter = bridge(side);
    if (me == 0) {
        MPI_Sendrecv(&rank, 1, MPI_INT, 0, 0, &got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, inter,
                     MPI_STATUS_IGNORE);
        CHECK(got == (is_low() ? low_size() : 0));
    }
    FOR (i, extras) {
        MPI_Test(&decoys[i], &done, MPI_STATUS_IGNORE);
        CHECK(!done);
        MPI_Send(&i, 1, MPI_INT, me, 0, extra[i]);
        MPI_Wait(&decoys[i], MPI_STATUS_IGNORE);
        CHECK(caught[i] == i);
        MPI_Comm_free(&extra[i]);
    }
    MPI_Comm_free(&inter);
    MPI_Comm_free(&side);
}

static void intercomm_collectives(void)
{
    MPI_Comm side = own_side(), inter = bridge(side), merged;
    int remote, value = rank == size - 1 ? 1234 : 0, sum = -1;
    int root = is_low() ? size - low_size() - 1 : rank == size - 1 ? MPI_ROOT : MPI_PROC_NULL;
    MPI_Comm_remote_size(inter, &remote);
    CHECK(remote == size - size_of(side));
    MPI_Bcast(&value, 1, MPI_INT, root, inter);
    CHECK(value == (is_low() || root == MPI_ROOT ? 1234 : 0));
    value = rank + 1;
    MPI_Reduce(&value, &sum, 1, MPI_INT, MPI_SUM, root, inter);
    CHECK(sum == (root == MPI_ROOT ? low_size() * (low_size() + 1) / 2 : -1));
    alltoallw_on(inter, remote, false);
    MPI_Intercomm_merge(inter, is_low(), &merged);
    CHECK(rank_in(merged) == (rank + size - low_size()) % size);
    MPI_Comm_free(&merged);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&side);
}

static void intercomm_as_peer(void)
{
    MPI_Comm side = own_side(), first = bridge(side), second;
    MPI_Errhandler handler;
    int verdict;
    MPI_Comm_set_errhandler(side, MPI_ERRORS_RETURN);
    MPI_Intercomm_create(side, 0, rank_in(side) == 0 ? first : MPI_COMM_NULL, 0, 7, &second);
    MPI_Comm_compare(first, second, &verdict);
    CHECK(verdict == MPI_CONGRUENT);
    MPI_Comm_get_errhandler(second, &handler);
    CHECK(handler == MPI_ERRORS_RETURN);
    MPI_Barrier(second);
    MPI_Errhandler_free(&handler);
    MPI_Comm_free(&second);
    MPI_Comm_free(&first);
    MPI_Comm_free(&side);
}

static void group_errors(void)
{
    MPI_Comm side = own_side(), copy, made;
    MPI_Group world;
    MPI_Comm_group(WORLD, &world);
    MPI_Comm_dup(WORLD, &copy);
    MPI_Comm_set_errhandler(side, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(copy, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Comm_create(side, world, &made), MPI_ERR_GROUP);
    CHECK(MPI_Intercomm_create(copy, 0, WORLD, 0, 1, &made) != MPI_SUCCESS); /* both sides are everyone */
    MPI_Group_free(&world);
    MPI_Comm_free(&copy);
    MPI_Comm_free(&side);
}

/* Only the leader can see the mistake, yet every rank must return with it. */
static void leader_errors(void)
{
    MPI_Comm side = own_side(), inter;
    MPI_Comm_set_errhandler(side, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Intercomm_create(side, 0, WORLD, size + 5, 1, &inter), MPI_ERR_RANK);
    inter = bridge(side);
    MPI_Barrier(inter);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&side);
}

static void many_communicators(void)
{
    int count = scaled(100000);
    MPI_Comm *comms = allocate(count, sizeof *comms);
    FOR (i, count)
        MPI_Comm_dup(WORLD, &comms[i]);
    for (int i = 0, top; i < count; i += 997) {
        MPI_Allreduce(&i, &top, 1, MPI_INT, MPI_MAX, comms[i]);
        CHECK(top == i);
    }
    FOR (i, count)
        MPI_Comm_free(&comms[i]);
    free(comms);
}

TEST_MAIN(CASE(alltoallw), CASE(alltoallw_in_place), CASE(groups), CASE(intercomm_isolation),
          CASE(intercomm_collectives), CASE(intercomm_as_peer), CASE(group_errors), CASE(leader_errors),
          CASE(many_communicators))
