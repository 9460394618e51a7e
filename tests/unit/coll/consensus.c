/* A model checker for coll/consensus.c. It visits every state that a small team can reach, with every order
 * of joining, of delivery, of deaths and of hearing about them, and checks each state in which nothing is
 * left to happen. A message from a dead process may still arrive, or may be lost. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "coll/consensus.h"
#include "coll/plan/hash.h"

enum { SIZE_MAX_CHECKED = 6, QUEUE_MAX = 3, TABLE_BITS = 24 };

struct message {
    uint8_t kind_plus_one, flags, dead;
};

/* Only bytes, so that equal states have equal hashes. */
struct state {
    struct process {
        uint8_t has_joined, is_dead, deaths_known;
        uint8_t flags, dead, is_decided, has_contributed, parent;
        uint8_t contacts[SIZE_MAX_CHECKED]; /* a bit for each of a contact's flags */
        struct message from[SIZE_MAX_CHECKED][QUEUE_MAX];
    } processes[SIZE_MAX_CHECKED];
    uint8_t log[SIZE_MAX_CHECKED], deaths;
};

static struct {
    unsigned size, radix, deaths;
    bool takes_decisions_from_the_dead; /* a known mistake, which the checker must find */
    uint64_t *visited;
    size_t states, ends, violations;
} run;

/* The real state machine of one process, while it takes a step. */
struct machine {
    struct vb_consensus consensus;
    struct state *state;
    unsigned position;
    bool is_blind;
};

static bool knows_dead(const struct state *state, unsigned observer, unsigned position)
{
    return memchr(state->log, (int)position, state->processes[observer].deaths_known);
}

static bool is_dead(const struct vb_consensus *consensus, uint32_t position)
{
    const struct machine *machine = (const struct machine *)consensus;

    return !machine->is_blind && knows_dead(machine->state, machine->position, position);
}

static void send(const struct vb_consensus *consensus, uint32_t position, enum vb_consensus_message kind)
{
    const struct machine *machine = (const struct machine *)consensus;
    struct process *receiver = &machine->state->processes[position];
    struct message *queue = receiver->from[machine->position];
    unsigned length = 0;

    if (receiver->is_dead)
        return;
    while (queue[length].kind_plus_one)
        if (++length == QUEUE_MAX)
            cr_assert_fail("a process has sent too many messages to one other");
    queue[length].kind_plus_one = (uint8_t)(kind + 1);
    if (kind != VB_CONSENSUS_QUERY)
        queue[length] = (struct message){kind + 1, consensus->value.flags[0], consensus->value.dead[0]};
}

static struct vb_consensus_value value_of(uint8_t flags, uint8_t dead)
{
    struct vb_consensus_value value = VB_CONSENSUS_NEUTRAL;

    value.flags[0] = flags;
    value.dead[0] = dead;
    return value;
}

static struct machine load(struct state *state, unsigned position)
{
    static const struct vb_consensus_ops ops = {is_dead, send};
    const struct process *process = &state->processes[position];
    struct machine machine = {{value_of(process->flags, process->dead), process->is_decided, &ops, position,
                               run.size, run.radix, process->has_contributed, .parent = process->parent},
                              state,
                              .position = position};

    machine.consensus.contacts = malloc(run.size * sizeof(struct vb_consensus_contact));
    for (unsigned other = 0, bits; other < run.size; other++)
        if ((bits = process->contacts[other]))
            machine.consensus.contacts[machine.consensus.contact_count++] =
                (struct vb_consensus_contact){other, bits & 1, bits & 2, bits & 4};
    return machine;
}

/* Advances as mpi/communicator/agree.c does, and puts the machine back into the state. */
static void advance_and_store(struct machine *machine)
{
    struct vb_consensus *consensus = &machine->consensus;
    struct process *process = &machine->state->processes[machine->position];
    struct vb_consensus_value own = value_of(~(1U << machine->position), process->deaths_known);

    if (process->has_joined && !consensus->is_decided)
        vb_consensus_combine(&consensus->value, &own);
    if (process->has_joined)
        vb_consensus_advance(consensus);
    process->flags = (uint8_t)consensus->value.flags[0];
    process->dead = (uint8_t)consensus->value.dead[0];
    process->is_decided = consensus->is_decided;
    process->has_contributed = consensus->has_contributed && !consensus->is_decided;
    process->parent = process->has_contributed ? (uint8_t)consensus->parent : 0;
    memset(process->contacts, 0, sizeof process->contacts);
    for (unsigned i = 0; i < consensus->contact_count; i++) {
        const struct vb_consensus_contact *it = &consensus->contacts[i];

        process->contacts[it->position] =
            it->has_contributed | it->was_queried << 1 | it->awaits_decision << 2;
    }
    free(consensus->contacts);
}

static void deliver(struct state *state, unsigned to, unsigned from)
{
    struct message *queue = state->processes[to].from[from], message = queue[0];
    struct vb_consensus_value value = value_of(message.flags, message.dead);
    struct machine machine = load(state, to);

    memmove(queue, queue + 1, (QUEUE_MAX - 1) * sizeof *queue);
    queue[QUEUE_MAX - 1] = (struct message){0};
    machine.is_blind = run.takes_decisions_from_the_dead;
    if (vb_consensus_receive(&machine.consensus, from, message.kind_plus_one - 1, &value))
        send(&machine.consensus, from, VB_CONSENSUS_DECISION);
    machine.is_blind = false;
    advance_and_store(&machine);
}

/* All survivors have decided alike. The decision has the flag of each, and counts every process that it lacks
 * the flag of as dead. */
static bool is_right_end(const struct state *state)
{
    const struct process *first = NULL;

    for (unsigned position = 0; position < run.size; position++) {
        const struct process *process = &state->processes[position];

        if (process->is_dead)
            continue;
        first = first ? first : process;
        if (!process->is_decided || process->flags != first->flags || process->dead != first->dead)
            return false;
    }
    for (unsigned position = 0; first && position < run.size; position++)
        if (first->flags >> position & 1 && !memchr(state->log, (int)position, first->dead))
            return false;
    return true;
}

/* Two states with the same 64-bit hash are taken for one. */
static bool is_new(const struct state *state)
{
    uint64_t words[(sizeof *state + 7) / 8] = {0}, hash = 0, mask = (1U << TABLE_BITS) - 1;

    memcpy(words, state, sizeof *state);
    for (size_t i = 0; i < vb_length_of(words); i++)
        hash = vb_mix(hash, words[i]);
    hash |= 1;
    for (uint64_t at = hash >> (64 - TABLE_BITS); run.visited[at & mask] != hash; at++)
        if (!run.visited[at & mask]) {
            run.visited[at & mask] = hash;
            if (++run.states > mask / 4 * 3)
                cr_assert_fail("too many states");
            return true;
        }
    return false;
}

static void visit(const struct state *state);

/* Returns whether the process must still do anything. It need not get what the dead have sent. */
/* NOLINTNEXTLINE(misc-no-recursion): a depth-first search */
static bool visit_steps_of(const struct state *state, unsigned position)
{
    const struct process *process = &state->processes[position];
    bool must_step = false;

    for (int joins = 0; joins < 2; joins++) {
        struct state next = *state;

        if (joins ? process->has_joined : process->deaths_known == state->deaths)
            continue;
        next.processes[position].has_joined |= joins;
        next.processes[position].deaths_known += !joins;
        struct machine machine = load(&next, position);
        advance_and_store(&machine);
        visit(&next);
        must_step = true;
    }
    for (unsigned from = 0; from < run.size; from++) {
        if (!process->from[from][0].kind_plus_one)
            continue;
        struct state next = *state;
        deliver(&next, position, from);
        visit(&next);
        must_step |= !state->processes[from].is_dead;
    }
    return must_step;
}

/* A process may also die between two of the sends of one step. That equals a death after the step, with the
 * later messages lost. */
/* NOLINTNEXTLINE(misc-no-recursion): a depth-first search */
static void visit(const struct state *state)
{
    bool goes_on = false;

    if (!is_new(state))
        return;
    for (unsigned position = 0; position < run.size; position++) {
        if (state->processes[position].is_dead)
            continue;
        goes_on |= visit_steps_of(state, position);
        if (state->deaths < run.deaths) {
            struct state next = *state;

            next.processes[position] = (struct process){.is_dead = true};
            next.log[next.deaths++] = (uint8_t)position;
            visit(&next);
        }
    }
    run.ends += !goes_on;
    run.violations += !goes_on && !is_right_end(state);
}

static size_t count_violations(unsigned size, unsigned radix, unsigned deaths, bool with_mistake)
{
    struct state start = {0};

    run = (__typeof__(run)){size, radix, deaths, with_mistake,
                            .visited = calloc(1U << TABLE_BITS, sizeof(uint64_t))};
    cr_assert_not_null(run.visited);
    for (unsigned position = 0; position < size; position++)
        start.processes[position].flags = UINT8_MAX;
    visit(&start);
    free(run.visited);
    cr_assert_gt(run.ends, 0);
    cr_log_info("%u processes, radix %u, %u deaths: %zu states", size, radix, deaths, run.states);
    return run.violations;
}

Test(consensus, survivors_decide_alike_in_every_order)
{
    for (unsigned size = 1; size <= 4; size++) {
        cr_assert_eq(count_violations(size, 2, size - 1, false), 0);
        cr_assert_eq(count_violations(size, 4, size - 1, false), 0);
    }
}

/* The trees of radix 2 have inner processes. Of those of radix 4, only this one has. */
Test(consensus, so_do_those_of_deeper_trees)
{
    cr_assert_eq(count_violations(5, 2, 2, false), 0);
    cr_assert_eq(count_violations(6, 4, 1, false), 0);
    if (!getenv("TEST_FULL"))
        return;
    cr_assert_eq(count_violations(5, 2, 4, false), 0);
    cr_assert_eq(count_violations(6, 2, 2, false), 0);
    cr_assert_eq(count_violations(6, 4, 2, false), 0);
}

Test(consensus, the_checker_finds_a_known_mistake)
{
    cr_assert_gt(count_violations(3, 2, 1, true), 0);
}
