/* Decides which ends of ranks are deaths, and puts those in the one order that all ranks see (pmi/deaths.h).
 */
#include "mpirun/head/head.h"

#include "pmi/protocol/death_log.h"

#include <stdlib.h>

static struct vb_writer entries; /* as in MESSAGE_DEATHS */
static size_t sent_length;
static uint32_t death_count;

static void send_entries(uint32_t to, size_t start, size_t end)
{
    struct vb_writer body = {0};

    if (start == end)
        return;
    vb_write_raw(&body, entries.bytes + start, end - start);
    tree_send(MESSAGE_DEATHS, to, &body);
}

void deaths_flush(void)
{
    send_entries(EVERY_DAEMON, sent_length, entries.length);
    sent_length = entries.length;
}

void deaths_send_log(uint32_t node)
{
    send_entries(node, 0, sent_length);
}

static void on_next_turn(EVENT_PARAMETERS)
{
    deaths_flush();
}

/* The deaths of one turn of the loop go out together. When all jobs are ending, news of a death would only
 * make the other ranks report errors. */
static void add_to_log(struct head_job *job, uint32_t rank)
{
    job->ranks[rank].is_dead = true;
    if (head.ending || job->ranks[rank].has_left)
        return;
    if (death_count++ == VB_DEATHS_MAX) {
        head_end(EXIT_FAILURE, format_string("more ranks have died than the limit of %d", VB_DEATHS_MAX));
        return;
    }
    old_programs_note_death(job);
    if (entries.length == sent_length)
        loop_post(on_next_turn, NULL);
    vb_write_number(&entries, (uint32_t)job->mpi_id);
    vb_write_number(&entries, (uint32_t)(job->mpi_id >> 32));
    vb_write_number(&entries, rank);
}

/* A rank that has only closed its sessions may open another, so its peers may still count on it. Unless it
 * is killed or fails, it is taken to have finished. */
void deaths_note_end(struct head_job *job, uint32_t rank, bool has_failed)
{
    const struct rank *it = &job->ranks[rank];

    if (!it->is_dead && (it->state != RANK_FINALIZED || it->kill_report || it->open_requests > 0 ||
                         (has_failed && !job->has_fenced)))
        add_to_log(job, rank);
}
