/* Termination detection, by waves on the tree. A rank passes a wave up only while it is blocked, and says
 * whether it has done anything since the wave before. Every rank polls between two waves, so after a few in
 * which none has done anything, nothing ever will happen. A job that runs costs nothing: its wave just waits.
 */
#include "mpi/instrument/check/deadlock.h"

#include "base/message.h"
#include "core/p2p/rendezvous.h"
#include "core/stall.h"
#include "mpi/instrument/check/check.h"
#include "mpi/instrument/tree.h"

enum { WAVES_APART = 5 * VB_MILLISECOND, QUIET_WAVES = 4 };

enum direction { UP, DOWN };
enum { HAS_PROGRESSED = 1, HOLDS_SEND = 2 }; /* going up */
enum verdict { GO_ON, RELEASE, DEADLOCK };   /* coming down */

_Atomic unsigned vb_deadlock_releases;

static _Atomic bool is_on, has_threads;
static _Atomic uint64_t events;
static _Atomic uint64_t next_look; /* 0 in a call that has not been idle yet */

/* The default worker's lock guards this. */
static struct {
    unsigned children_heard, flags;
    bool has_gone_up, must_report;
    uint64_t fingerprint, events; /* as they were when the wave went up */
    unsigned quiet_waves;         /* at the root */
} wave;

void vb_deadlock_watch(bool on)
{
    is_on = on;
}

bool vb_deadlock_is_watched(void)
{
    return is_on && !has_threads && !vb_runtime_admits_threads() && !vb_check_follows_failure() &&
           vb_default_worker()->peer_count <= vb_runtime.job.size;
}

void vb_deadlock_note_progress(void)
{
    events++;
}

void vb_deadlock_note_call(bool is_of_further_thread)
{
    events++;
    next_look = 0;
    if (is_of_further_thread)
        has_threads = true;
}

static void post(uint32_t position, enum direction direction, unsigned value)
{
    vb_packet_post(vb_peer_at(vb_default_worker(), vb_tree_rank_at(position)),
                   (struct vb_header){direction, value}, VB_PACKET_DEADLOCK, NULL, 0);
}

static void end_wave(enum verdict verdict)
{
    if (!is_on)
        return;
    wave.has_gone_up = false;
    wave.must_report |= verdict == DEADLOCK;
    vb_deadlock_releases +=
        verdict == RELEASE && events == wave.events; /* or another rank has unblocked it */
    next_look = vb_nanoseconds() + WAVES_APART;
    vb_tree_for_each_child (child)
        post(child, DOWN, verdict);
}

static void on_packet(VB_UNUSED struct vb_peer *peer, const struct vb_packet *packet)
{
    if (packet->header.context == DOWN) {
        end_wave((enum verdict)packet->header.label);
        return;
    }
    wave.children_heard++;
    wave.flags |= (unsigned)packet->header.label;
}

void vb_deadlock_prepare(struct vb_worker *worker)
{
    vb_packet_set_handler(worker, VB_PACKET_DEADLOCK, on_packet);
}

/* A deadlock is reported once. The waves go on, in case it was not one. */
static enum verdict judge(unsigned flags)
{
    wave.quiet_waves = flags & HAS_PROGRESSED ? 0 : wave.quiet_waves + 1;
    if (wave.quiet_waves != QUIET_WAVES)
        return GO_ON;
    return flags & HOLDS_SEND ? RELEASE : DEADLOCK;
}

/* Changes whenever data moves. The packets of the waves themselves are in none of these counters. */
static uint64_t fingerprint_of(const struct vb_counters *it)
{
    return it->tag_matches + it->unexpected_messages + it->pieces_sent + it->direct_bytes + it->edges_sent +
           it->edges_set_aside + it->notices_posted + it->persistent_writes + it->rma_copies +
           it->rma_packets + it->rma_packets_received;
}

/* Whether something is under way that will end without any further call. */
static bool is_moving_data(struct vb_worker *worker)
{
    vb_list_for_each (link, &worker->all_queues) {
        const struct vb_peer_queues *queues = vb_container_of(link, struct vb_peer_queues, link);

        if (queues->partial_receive)
            return true;
        vb_list_for_each (pending, &queues->pending) {
            const struct vb_transfer *transfer =
                vb_rendezvous_transfer_of((const struct vb_pending *)pending);

            if (!transfer || transfer->state != VB_TRANSFER_RTS_SENT)
                return true;
        }
    }
    return !vb_worker_is_drained(worker);
}

/* A file's thread ends its requests, and the program itself a generalized one. */
static bool waits_only_for_ranks(const struct vb_mpi_call *call)
{
    if (!(call->traits & VB_CALL_WAITS_ONLY_FOR_RANKS) || call->traits & VB_CALL_POLLS || call->outer)
        return false;
    for (int i = 0; i < call->request_count; i++) {
        const struct vb_request *request = call->requests[i];

        if (request && (!request->owner || request->owner->kind == VB_KIND_FILE))
            return false;
    }
    return true;
}

static unsigned count_children(void)
{
    unsigned count = 0;

    vb_tree_for_each_child (child)
        count++;
    return count;
}

static void pass_wave_up(const struct vb_mpi_call *call)
{
    uint64_t fingerprint = events + fingerprint_of(&vb_counters);
    bool is_moving = false;

    vb_for_each_worker (worker) {
        is_moving |= is_moving_data(vb_enter_worker(worker));
        fingerprint += fingerprint_of(&worker->counters);
    }
    vb_enter_worker(vb_default_worker());
    if (is_moving)
        return;
    unsigned flags = wave.flags | (fingerprint != wave.fingerprint ? HAS_PROGRESSED : 0) |
                     (call->is_held ? HOLDS_SEND : 0);

    wave.fingerprint = fingerprint;
    wave.events = events;
    wave.children_heard = wave.flags = 0;
    wave.has_gone_up = true;
    if (vb_tree_is_root())
        end_wave(judge(flags));
    else
        post(vb_tree_parent(), UP, flags);
}

static void report(struct vb_worker *worker)
{
    if (vb_tree_is_root())
        vb_say("warning: deadlock: every rank is blocked in MPI, and nothing is on its way to any of them");
    vb_stall_check(worker, 0, true);
}

void vb_check_idle(const struct vb_mpi_call *call)
{
    uint64_t now = vb_nanoseconds();
    struct vb_worker *worker = vb_current_worker();

    if (!next_look)
        next_look = now + WAVES_APART;
    if (now < next_look || !vb_deadlock_is_watched() || !waits_only_for_ranks(call))
        return;
    next_look = now + VB_MILLISECOND;
    vb_enter_worker(vb_default_worker());
    if (!wave.has_gone_up && wave.children_heard == count_children())
        pass_wave_up(call);
    bool must_report = wave.must_report;

    wave.must_report = false;
    vb_enter_worker(worker);
    if (must_report)
        report(worker);
}
