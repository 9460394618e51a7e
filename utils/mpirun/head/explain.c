/* Summarises the ranks' stall reports: merges those that are alike, lists the ranks that are outside MPI, and
 * finds cycles of waiting. */
#include "mpirun/head/head.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { EXACT_GROUPS_MAX = 8, GROUPS_MAX = 32, RANGES_SHOWN = 12, CYCLES_SHOWN = 3, CYCLE_STEPS_SHOWN = 8 };

static void append_lines(struct vb_writer *text, const char *label, const char *lines)
{
    for (int length; *(lines += strspn(lines, "\n")); lines += length) {
        length = (int)strcspn(lines, "\n");
        text_append(text, "\n      %s%.*s", label, length, lines);
    }
}

static bool same_text(const char *a, const char *b, bool but_for_numbers)
{
    while (*a && *b) {
        if (but_for_numbers && isdigit((unsigned char)*a) && isdigit((unsigned char)*b))
            a += strspn(a, "0123456789"), b += strspn(b, "0123456789");
        else if (*a++ != *b++)
            return false;
    }
    return *a == *b;
}

static bool alike(const struct stall *a, const struct stall *b, bool but_for_numbers)
{
    return strcmp(a->call, b->call) == 0 && same_text(a->awaited, b->awaited, but_for_numbers) &&
           same_text(a->unmatched, b->unmatched, but_for_numbers);
}

static void append_group(const struct head_job *job, struct vb_writer *text, const uint32_t *ranks,
                         size_t count)
{
    const struct stall *first = job->ranks[ranks[0]].stall;
    uint32_t longest = 0;
    bool exact = true;

    for (size_t i = 0; i < count; i++) {
        longest = (uint32_t)vb_max(longest, job->ranks[ranks[i]].stall->seconds);
        exact = exact && alike(first, job->ranks[ranks[i]].stall, false);
    }
    text_append(text, "\n  ");
    append_ranks(text, ranks, count, RANGES_SHOWN);
    text_append(text, ": in %s for %u s", first->call, longest);
    if (!exact)
        text_append(text, ", alike but for the numbers; rank %u is", ranks[0]);
    append_lines(text, "waiting for ", first->awaited);
    append_lines(text, "unmatched: ", first->unmatched);
}

/* Appends up to `limit` groups of like reports, and returns how many ranks are in none of them. */
static size_t append_groups(const struct head_job *job, struct vb_writer *text, bool but_for_numbers,
                            int limit)
{
    uint32_t *left = allocate(job->spec.size, sizeof *left), *group = allocate(job->spec.size, sizeof *group);
    size_t left_count = 0;

    for (uint32_t rank = 0; rank < job->spec.size; rank++)
        if (job->ranks[rank].stall)
            left[left_count++] = rank;
    for (; left_count > 0 && limit > 0; limit--) {
        const struct stall *model = job->ranks[left[0]].stall;
        size_t members = 0, others = 0;

        for (size_t i = 0; i < left_count; i++)
            if (alike(model, job->ranks[left[i]].stall, but_for_numbers))
                group[members++] = left[i];
            else
                left[others++] = left[i];
        left_count = others;
        append_group(job, text, group, members);
    }
    free(group);
    free(left);
    return left_count;
}

/* In a ring exchange every report differs, but only in the neighbour's rank. So if exact merging leaves too
 * many groups, reports that differ only in numbers are merged too. */
static void append_reports(const struct head_job *job, struct vb_writer *text)
{
    size_t start = text->length;

    if (append_groups(job, text, false, EXACT_GROUPS_MAX) == 0)
        return;
    text->length = start;
    size_t left = append_groups(job, text, true, GROUPS_MAX);
    if (left > 0)
        text_append(text, "\n  %zu more ranks wait in other ways", left);
}

enum activity { NOT_STARTED, COMPUTING, FINALIZED, EXITED, DEAD, ABSENT, ACTIVITIES };

static enum activity activity_of(const struct rank *rank)
{
    if (rank->stall || rank->state == RANK_ELSEWHERE)
        return ACTIVITIES;
    if (rank->state == RANK_ABSENT)
        return ABSENT;
    if (rank->is_dead)
        return DEAD;
    if (rank->exited)
        return EXITED;
    return rank->state == RANK_STARTED ? NOT_STARTED : rank->state == RANK_IN_MPI ? COMPUTING : FINALIZED;
}

static void append_waiters(const struct head_job *job, struct vb_writer *text, enum activity activity,
                           uint32_t *ranks)
{
    size_t count = 0;

    for (uint32_t rank = 0; rank < job->spec.size; rank++) {
        const struct stall *stall = job->ranks[rank].stall;
        bool waits = false;

        for (uint32_t i = 0; stall && i < stall->rank_count; i++)
            waits = waits || activity_of(&job->ranks[stall->ranks[i]]) == activity;
        if (waits)
            ranks[count++] = rank;
    }
    if (count > 0) {
        text_append(text, "; awaited by ");
        append_ranks(text, ranks, count, RANGES_SHOWN);
    }
}

static void append_nonreporting(const struct head_job *job, struct vb_writer *text)
{
    static const char *const descriptions[ACTIVITIES] = {
        "outside MPI, before MPI_Init",
        "outside MPI (computing, or blocked in something else)",
        "outside MPI, after MPI_Finalize",
        "exited",
        "dead",
        "exited, or before MPI_Init",
    };
    uint32_t *ranks = allocate(job->spec.size, sizeof *ranks);

    for (enum activity activity = 0; activity < ACTIVITIES; activity++) {
        size_t count = 0;
        bool one_host = true;

        for (uint32_t rank = 0; rank < job->spec.size; rank++)
            if (activity_of(&job->ranks[rank]) == activity) {
                ranks[count++] = rank;
                one_host = one_host && job->spec.nodes[rank] == job->spec.nodes[ranks[0]];
            }
        if (count == 0)
            continue;
        text_append(text, "\n  ");
        append_ranks(text, ranks, count, RANGES_SHOWN);
        text_append(text, " on %s%s: %s", node_at(job->spec.nodes[ranks[0]])->name,
                    one_host ? "" : " and other hosts", descriptions[activity]);
        append_waiters(job, text, activity, ranks);
    }
    free(ranks);
}

struct visit {
    uint32_t depth; /* from 1, while the rank is on the path */
    uint32_t next;  /* the next of its edges to follow */
    bool seen;
};

/* Ranks report at different moments, so in a healthy job short waits can seem to form a cycle. */
static void append_cycle(const struct head_job *job, struct vb_writer *text, const uint32_t *ranks,
                         uint32_t count)
{
    bool lasts = true;

    for (uint32_t i = 0; i < count; i++)
        lasts = lasts && job->ranks[ranks[i]].stall->seconds > 0;
    text_append(text, "\n  a cycle of waiting, %s: rank ",
                lasts ? "which is likely a deadlock" : "perhaps only for a moment");
    for (uint32_t i = 0; i < count; i++)
        if (i < CYCLE_STEPS_SHOWN || i == count - 1)
            text_append(text, "%u -> ", ranks[i]);
        else if (i == CYCLE_STEPS_SHOWN)
            text_append(text, "... -> ");
    text_append(text, "%u", ranks[0]);
}

/* A depth-first search over who waits for whom: an edge back into the path closes a cycle. */
static void append_cycles(const struct head_job *job, struct vb_writer *text)
{
    struct visit *visits = allocate(job->spec.size, sizeof *visits);
    uint32_t *path = allocate(job->spec.size, sizeof *path), found = 0;

    for (uint32_t root = 0, depth = 0; root < job->spec.size && found < CYCLES_SHOWN; root++) {
        if (!visits[root].seen) {
            path[depth++] = root;
            visits[root] = (struct visit){depth, 0, true};
        }
        while (depth > 0 && found < CYCLES_SHOWN) {
            const struct stall *stall = job->ranks[path[depth - 1]].stall;
            struct visit *visit = &visits[path[depth - 1]];

            if (!stall || visit->next == stall->rank_count) {
                visit->depth = 0;
                depth--;
                continue;
            }
            uint32_t awaited = stall->ranks[visit->next++];
            if (visits[awaited].depth > 0) {
                append_cycle(job, text, path + visits[awaited].depth - 1, depth - visits[awaited].depth + 1);
                visit->next = stall->rank_count;
                found++;
            } else if (!visits[awaited].seen) {
                path[depth++] = awaited;
                visits[awaited] = (struct visit){depth, 0, true};
            }
        }
    }
    free(path);
    free(visits);
}

void explain_stalls(const struct head_job *job, struct vb_writer *text)
{
    if (job->spec.id > 0)
        text_append(text, "\n spawned job %u:", job->spec.id);
    append_reports(job, text);
    append_nonreporting(job, text);
    append_cycles(job, text);
}
