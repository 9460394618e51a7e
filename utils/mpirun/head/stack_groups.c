/* Ranks are grouped by the text of their stacks as they arrive, so a rank costs a few bytes here. Each
 * distinct stack is then looked up once, and those that come to the same source lines are merged again. */
#include "mpirun/head/stack_groups.h"

#include "base/debug/stack.h"
#include "mpirun/tree/worker.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum {
    GROUPS_SHOWN = 6,
    LINES_SHOWN = 40, /* of all stacks together */
    RANGES_SHOWN = 12,
    PIDS_SHOWN = 6,      /* or ranges of them */
    LOOKUPS_MAX = 2000,  /* ranks that compute can all be at different instructions */
    LOOKUP_SECONDS = 10, /* after which the stacks are printed as offsets: a file system may be what hangs */
};

struct member {
    uint32_t rank, node, pid;
};

struct stack_group {
    uint32_t job;
    char *what, *stack; /* the stack is replaced by its description */
    char *details;      /* those of one member */
    uint32_t details_rank;
    bool details_differ;
    struct member *members;
    size_t count;
};

static int compare_stacks(const void *left, const void *right)
{
    const struct stack_group *a = left, *b = right;
    int order = a->job != b->job ? (a->job > b->job) - (a->job < b->job) : strcmp(a->stack, b->stack);

    return order ? order : strcmp(a->what, b->what);
}

/* Copies what it keeps. The details that stay are those of the lowest rank. */
static void merge(struct stack_groups *groups, const struct stack_group *more)
{
    struct stack_group **found = tfind(more, &groups->index, compare_stacks), *group = found ? *found : NULL;

    if (!group) {
        group = allocate(1, sizeof *group);
        *group = (struct stack_group){.job = more->job,
                                      .what = copy_string(more->what),
                                      .stack = copy_string(more->stack),
                                      .details = copy_string(more->details),
                                      .details_rank = more->details_rank};
        tsearch(group, &groups->index, compare_stacks);
        groups->items = grow(groups->items, groups->count, sizeof *groups->items);
        groups->items[groups->count++] = group;
    }
    group->details_differ |= more->details_differ || strcmp(group->details, more->details) != 0;
    if (more->details_rank < group->details_rank) {
        free(group->details);
        group->details = copy_string(more->details);
        group->details_rank = more->details_rank;
    }
    for (size_t i = 0; i < more->count; i++) {
        group->members = grow(group->members, group->count, sizeof *group->members);
        group->members[group->count++] = more->members[i];
    }
}

static void free_group(void *argument)
{
    struct stack_group *group = argument;

    free(group->what);
    free(group->stack);
    free(group->details);
    free(group->members);
    free(group);
}

static void free_groups(struct stack_groups *groups)
{
    tdestroy(groups->index, free_group);
    free(groups->items);
    *groups = (struct stack_groups){0};
}

void stack_groups_add(struct stack_groups *groups, const struct head_job *job, uint32_t rank,
                      const char *what, struct vb_reader *message)
{
    const char *details = message->left > 0 ? vb_read_string(message) : NULL;
    const char *stack = details ? vb_read_string(message) : NULL;
    struct member member = {rank, job->spec.nodes[rank], job->ranks[rank].pid};

    if (stack && !message->failed)
        merge(groups, &(struct stack_group){job->spec.id, (char *)what, (char *)stack, (char *)details, rank,
                                            false, &member, 1});
}

void stack_groups_add_waiting(struct stack_groups *groups, const struct head_job *job, uint32_t rank,
                              const char *call, struct vb_reader *message)
{
    char *what = call ? format_string("in %s", call) : copy_string("outside MPI");

    stack_groups_add(groups, job, rank, what, message);
    free(what);
}

uint32_t stack_groups_job(const struct stack_groups *groups, size_t group)
{
    return groups->items[group]->job;
}

static int compare_sizes(const void *left, const void *right)
{
    const struct stack_group *a = *(void *const *)left, *b = *(void *const *)right;

    if (a->count != b->count)
        return a->count < b->count ? 1 : -1;
    return (a->details_rank > b->details_rank) - (a->details_rank < b->details_rank);
}

static int compare_first_ranks(const void *left, const void *right)
{
    const struct stack_group *a = *(void *const *)left, *b = *(void *const *)right;

    if (a->job != b->job)
        return a->job > b->job ? 1 : -1;
    return (a->details_rank > b->details_rank) - (a->details_rank < b->details_rank);
}

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left, *b = right;

    return (a->rank > b->rank) - (a->rank < b->rank);
}

/* Gives new groups, by their descriptions, the largest first. It only reads the old, and may block. */
static struct stack_groups describe(const struct stack_groups *groups, bool looks_up)
{
    struct stack_groups described = {0};
    char lines[VB_STACK_TEXT_MAX];

    for (size_t i = 0; i < groups->count; i++) {
        struct stack_group copy = *groups->items[i];

        vb_stack_describe(copy.stack, looks_up && i < LOOKUPS_MAX, lines);
        copy.stack = lines;
        merge(&described, &copy);
    }
    if (described.count > 1)
        qsort(described.items, described.count, sizeof *described.items, compare_sizes);
    return described;
}

/* A long stack keeps its innermost lines and its outermost, which tell where in the program it is. */
static void append_lines(struct vb_writer *text, const char *lines, size_t most)
{
    size_t count = 0, head_count = (most + 1) / 2;

    for (const char *next = lines; (next = strchr(next, '\n')); next++)
        count++;
    for (size_t i = 0; i < count; i++) {
        int length = 1 + (int)strcspn(lines + 1, "\n");

        if (count <= most + 1 || i < head_count || i >= count - (most - head_count))
            text_append(text, "%.*s", length, lines);
        else if (i == head_count)
            text_append(text, "\n      (%zu more frames)", count - most);
        lines += length;
    }
}

static void append_details(struct vb_writer *text, const char *owner, const char *details)
{
    for (int length; *(details += strspn(details, "\n")); details += length) {
        length = (int)strcspn(details, "\n");
        text_append(text, "\n      %s%.*s", owner, length, details);
    }
}

void append_stack(struct vb_writer *text, const char *lines, const char *details)
{
    append_lines(text, lines, LINES_SHOWN);
    append_details(text, "", details);
}

/* In the order of the ranks: "process ids: 101-103,108 on a; 77 on b; and 12 more". */
static void append_pids(struct vb_writer *text, const struct stack_group *group)
{
    const struct member *first = group->members, *end = first + group->count, *last;

    text_append(text, "\n      process id%s: ", group->count > 1 ? "s" : "");
    for (int shown = 1; first < end && shown <= PIDS_SHOWN; shown++, first = last + 1) {
        for (last = first; last + 1 < end && last[1].node == last->node && last[1].pid == last->pid + 1;)
            last++;
        text_append(text, "%u", first->pid);
        if (last > first)
            text_append(text, "-%u", last->pid);
        if (last + 1 < end && last[1].node == last->node && shown < PIDS_SHOWN)
            text_append(text, ",");
        else
            text_append(text, " on %s%s", node_at(last->node)->name, last + 1 < end ? "; " : "");
    }
    if (first < end)
        text_append(text, "and %zu more", (size_t)(end - first));
}

static void append_group(struct vb_writer *text, struct stack_group *group, size_t most_lines)
{
    uint32_t *ranks = allocate(group->count, sizeof *ranks);
    char *owner = group->details_differ ? format_string("rank %u, ", group->details_rank) : copy_string("");

    qsort(group->members, group->count, sizeof *group->members, compare_members);
    for (size_t i = 0; i < group->count; i++)
        ranks[i] = group->members[i].rank;
    append_ranks(text, ranks, group->count, RANGES_SHOWN);
    if (group->job > 0)
        text_append(text, " of spawned job %u", group->job);
    text_append(text, " %s", group->what);
    append_lines(text, group->stack, most_lines);
    append_details(text, owner, group->details);
    append_pids(text, group);
    free(owner);
    free(ranks);
}

/* Of too many groups, the largest show what the job is doing, and the smallest are the likeliest to be at
 * fault. Moves those to the front, in the order of their ranks, and returns how many they are. */
static size_t choose_groups(struct stack_groups *groups)
{
    size_t shown = vb_min(groups->count, GROUPS_SHOWN);

    for (size_t i = shown / 2; i < shown; i++) {
        struct stack_group **small = &groups->items[groups->count - shown + i], *displaced = groups->items[i];

        groups->items[i] = *small;
        *small = displaced;
    }
    if (shown > 1)
        qsort(groups->items, shown, sizeof *groups->items, compare_first_ranks);
    return shown;
}

/* Frees the groups. Without a report to append them to, it prints each in the library's name: scripts expect
 * one line of mpirun's own for a failure. */
static void put_into_words(struct stack_groups described, struct vb_writer *report)
{
    size_t shown = choose_groups(&described), others = 0;

    for (size_t i = 0; i < shown; i++) {
        struct vb_writer message = {0};

        if (report)
            text_append(report, "\n  stack of ");
        append_group(report ? report : &message, described.items[i], LINES_SHOWN / shown);
        if (!report)
            output_print_as("verbena", (char *)message.bytes);
    }
    for (size_t i = shown; i < described.count; i++)
        others += described.items[i]->count;
    if (others && report)
        text_append(report, "\n  %zu more ranks have %zu other stacks", others, described.count - shown);
    else if (others)
        output_print_as("verbena", format_string("%zu more ranks have failed with other stacks", others));
    free_groups(&described);
}

void stack_groups_append(struct stack_groups *groups, struct vb_writer *report)
{
    put_into_words(describe(groups, true), report);
    free_groups(groups);
}

struct lookup {
    struct task task;
    struct stack_groups groups, described;
    char *report;
    void (*then)(void);
    struct event *timer; /* NULL once the groups have been printed */
};

static size_t unprinted;

static void print(struct lookup *lookup, struct stack_groups described)
{
    struct vb_writer report = {0};

    event_free(lookup->timer);
    lookup->timer = NULL;
    if (lookup->report)
        text_append(&report, "%s", lookup->report);
    put_into_words(described, lookup->report ? &report : NULL);
    if (lookup->report)
        output_print((char *)report.bytes);
    unprinted--;
    if (lookup->then)
        lookup->then();
    head_check_done();
}

static void look_up(struct task *task)
{
    struct lookup *lookup = vb_container_of(task, struct lookup, task);

    lookup->described = describe(&lookup->groups, true);
}

static void on_looked_up(struct task *task)
{
    struct lookup *lookup = vb_container_of(task, struct lookup, task);

    if (lookup->timer)
        print(lookup, lookup->described);
    else
        free_groups(&lookup->described);
    free_groups(&lookup->groups);
    free(lookup->report);
    free(lookup);
}

static void on_overdue(EVENT_PARAMETERS)
{
    struct lookup *lookup = argument;

    print(lookup, describe(&lookup->groups, false));
}

void stack_groups_print(struct stack_groups *groups, char *report, void (*then)(void))
{
    static struct worker reader = WORKER("vb-symbols");
    struct lookup *lookup = allocate(1, sizeof *lookup);

    if (groups->count > 1)
        qsort(groups->items, groups->count, sizeof *groups->items, compare_sizes);
    *lookup = (struct lookup){.task = {.run = look_up, .done = on_looked_up},
                              .groups = *groups,
                              .report = report,
                              .then = then,
                              .timer = loop_watch(-1, 0, on_overdue, lookup)};
    *groups = (struct stack_groups){0};
    unprinted++;
    event_add(lookup->timer, &(struct timeval){.tv_sec = LOOKUP_SECONDS});
    worker_submit(&reader, &lookup->task);
}

bool stack_groups_are_being_printed(void)
{
    return unprinted > 0;
}
