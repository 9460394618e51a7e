/* Compares the ranks' calls with an allreduce whose plan depends on none of them. */
#include "coll/check.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/message.h"
#include "coll/algorithms/exchange.h"
#include "coll/cache.h"

enum { CHECK_TAG = 1 << 30, NO_ROOT = INT32_MIN };

static bool agree(const struct vb_claim *a, const struct vb_claim *b)
{
    return memcmp(&a->terms, &b->terms, sizeof a->terms) == 0;
}

static void first_difference(void *out, const void *left, const void *right, VB_UNUSED size_t length)
{
    struct vb_claim claims[4];

    memcpy(&claims[0], left, 2 * sizeof *claims);
    memcpy(&claims[2], right, 2 * sizeof *claims);
    for (int i = 2; i < 4 && agree(&claims[0], &claims[1]); i++)
        claims[1] = claims[i];
    memcpy(out, claims, 2 * sizeof *claims);
}

static vb_kernel *const kernels[VB_NUMBER_COUNT] = {[VB_NUMBER_BYTE] = first_difference};
static struct vb_op comparison = {.kernels = kernels};

/* Of two groups, the one whose first process is the lesser counts as side 0. */
static uint32_t side_of(const struct vb_team *team)
{
    if (!team->remote)
        return 0;
    struct vb_process ours = vb_peer_process(vb_group_member(team->group, 0));
    struct vb_process theirs = vb_peer_process(vb_group_member(team->remote, 0));
    return ours.job != theirs.job ? ours.job > theirs.job : ours.rank > theirs.rank;
}

static bool has_root(enum vb_collective collective)
{
    return collective == VB_BCAST || collective == VB_REDUCE ||
           (collective >= VB_GATHER && collective <= VB_SCATTERV);
}

/* Between two groups the roots and sizes differ by design. There, and in the collectives with a count for
 * each peer, the receivers check the lengths. */
static void state_terms(struct vb_claim *claim, const struct vb_team *team, const struct vb_call *call)
{
    const struct vb_problem *problem = &call->problem;
    const size_t *offsets = call->blocks ? call->blocks->offsets : NULL;

    claim->terms.collective = problem->collective;
    if (team->remote && problem->collective != VB_ALLREDUCE)
        return;
    claim->terms.bytes = offsets ? offsets[team->group->size] : problem->bytes;
    for (int i = 0; offsets && i < team->group->size; i++)
        claim->terms.counts = vb_mix(claim->terms.counts, offsets[i]);
    if (has_root(problem->collective))
        claim->terms.root = problem->root;
    if (call->op) {
        claim->terms.ordered = problem->ordered;
        claim->terms.op = vb_object_is_predefined(&call->op->object) ? (uint16_t)call->op->object.handle : 1;
        claim->terms.number = claim->terms.op > 1 && claim->terms.bytes ? call->output.type->number : 0;
    }
}

static struct vb_kept_plan *plan_over_both_sides(const struct vb_team *team, uint32_t side,
                                                 const struct vb_problem *problem)
{
    int local = team->group->size, size = local + (team->remote ? team->remote->size : 0);
    int *members = vb_allocate_or_die((size_t)size * sizeof *members, "checking a collective");
    struct vb_circle circle = {size, team->group->rank + (side ? size - local : 0), members, .end = size};
    struct vb_planner planner;

    for (int i = 0; i < size; i++)
        members[i] = (i + (side ? local : 0)) % size;
    circle.root_rank = members[0];
    vb_planner_init(&planner, problem, &vb_cache_of(team->group)->shape, team->group->rank);
    vb_exchange_doubling(&planner, &circle, vb_place_in(VB_OUTPUT), vb_place_in(VB_OUTPUT), problem->bytes,
                         2);
    struct vb_kept_plan *kept = vb_plan_keep(&planner, &vb_job_tuning);
    vb_planner_destroy(&planner);
    free(members);
    return kept;
}

vb_status vb_check_start(struct vb_check *check, const struct vb_team *team, struct vb_header key,
                         const struct vb_call *call, enum vb_coll_mode mode,
                         void (*on_done)(struct vb_completion *))
{
    struct vb_claim *claim = &check->claims[0];
    struct vb_buffer claims = vb_bytes(check->claims, sizeof check->claims);
    struct vb_call allreduce = {{sizeof check->claims, sizeof check->claims, .collective = VB_ALLREDUCE},
                                claims,
                                claims,
                                .op = &comparison};
    struct vb_binding binding = {team->group, team->remote, .key.edge = {key.context, key.label + CHECK_TAG}};

    *check = (struct vb_check){.completion.on_done = on_done, .side = side_of(team)};
    claim->terms.root = NO_ROOT;
    claim->terms.collective = VB_COLLECTIVES;
    claim->terms.mode = (uint8_t)mode;
    claim->terms.tuning = (team->tuning ? team->tuning : &vb_job_tuning)->digest;
    claim->rank = team->group->rank;
    claim->side = check->side;
    snprintf(claim->call, sizeof claim->call, "%s", vb_engine.call ? vb_engine.call : "a collective");
    if (call)
        state_terms(claim, team, call);
    check->claims[1] = *claim;

    check->plan = plan_over_both_sides(team, check->side, &allreduce.problem);
    check->execution = vb_execution_new(&binding, &check->plan->plan, &allreduce, NULL);
    if (!check->execution)
        return VB_ERR_NO_MEMORY;
    vb_execution_start(check->execution, &check->completion, true);
    return VB_OK;
}

void vb_check_destroy(struct vb_check *check)
{
    if (check->execution)
        vb_execution_free(check->execution);
    vb_kept_plan_release(check->plan);
}

static void describe(const struct vb_check *check, const struct vb_claim *claim, char *text, size_t size)
{
    char root[32] = "", bytes[48] = "", op[64] = "";

    if (claim->terms.root != NO_ROOT)
        snprintf(root, sizeof root, ", root %d", claim->terms.root);
    if (claim->terms.bytes || claim->terms.op || *root)
        snprintf(bytes, sizeof bytes, ", %llu bytes", (unsigned long long)claim->terms.bytes);
    if (claim->terms.op > 1)
        snprintf(op, sizeof op, ", %s", vb_op_predefined((MPI_Op)(uintptr_t)claim->terms.op)->name);
    else if (claim->terms.op)
        snprintf(op, sizeof op, ", its own %scommutative operator", claim->terms.ordered ? "non-" : "");
    snprintf(text, size, "%srank %d called %s%s%s%s", claim->side == check->side ? "" : "remote ",
             claim->rank, claim->call, root, bytes, op);
}

vb_status vb_check_outcome(const struct vb_check *check)
{
    const struct vb_claim *a = &check->claims[0], *b = &check->claims[1];
    const char *what = "the counts";
    vb_status class = MPI_ERR_COUNT;
    char first[200], second[200];

    if (vb_check_has_passed(check))
        return VB_OK;
    if (a->terms.collective != b->terms.collective || a->terms.mode != b->terms.mode)
        what = "the collective", class = MPI_ERR_NOT_SAME;
    else if (a->terms.tuning != b->terms.tuning)
        what = "the communicator's verbena_coll_ hints", class = MPI_ERR_NOT_SAME;
    else if (a->terms.root != b->terms.root)
        what = "the root", class = MPI_ERR_ROOT;
    else if (a->terms.op != b->terms.op || a->terms.ordered != b->terms.ordered)
        what = "the operator", class = MPI_ERR_OP;
    else if (a->terms.bytes != b->terms.bytes)
        what = "the size";
    else if (a->terms.number != b->terms.number)
        what = "the datatype", class = MPI_ERR_TYPE;
    describe(check, a, first, sizeof first);
    describe(check, b, second, sizeof second);
    return vb_fail(class, "the ranks disagree on %s: %s, but %s", what, first, second);
}

vb_status vb_check_now(const struct vb_team *team, struct vb_header key, const struct vb_call *call,
                       enum vb_coll_mode mode)
{
    struct vb_check check;
    vb_status status = vb_check_start(&check, team, key, call, mode, NULL);

    if (status == VB_OK) {
        vb_wait(&check.completion);
        status = vb_check_outcome(&check);
    }
    vb_check_destroy(&check);
    return status;
}
