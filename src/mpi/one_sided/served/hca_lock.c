/* The origin's side of the HCA lock. One use of it is a *visit*, of up to four rounds of RDMA operations:
 *
 *   1. Take the lock, and read its state and the element.
 *   2. Read again, if the target's CPU has had the lock since this rank's last visit. It may have let go
 * between the two reads of the first round.
 *   3. Write, if there is a change, and flush.
 *   4. Release the lock, and read whether the target's CPU waits for it. Nobody waits for this round.
 */
#include "mpi/one_sided/served/hca_lock.h"

#include <stdlib.h>

#include "base/message.h"
#include "mpi/one_sided/control.h"
#include "mpi/one_sided/dynamic.h"

enum {
    ELEMENT_MAX = 8,
    /* After contention an origin uses packets for so many operations, and each time for twice as many. */
    SKIPS_MIN = 16,
    SKIPS_MAX = 64 * 1024,
};

enum purpose { APPLY, LOCK_SHARED, LOCK_EXCLUSIVE, UNLOCK };

struct visit {
    struct vb_win *win;
    struct vb_target *target;
    enum purpose purpose;
    bool is_concluded;
    uint64_t token; /* 0 in an epoch that holds the lock already */
    struct vb_compare_swap swap;
    struct vb_hca_lock_state state;

    struct vb_batch *batch; /* these are for APPLY */
    struct vb_attached_region region;
    char previous[ELEMENT_MAX], next[ELEMENT_MAX];

    void (*after_round)(struct visit *);
    unsigned step_count, steps_left;
    vb_status status;
    struct vb_rma_scope scope;
    struct step {
        struct vb_rma_op op;
        struct visit *visit;
    } steps[3];
};

static struct vb_peer *peer_of(const struct visit *visit)
{
    return vb_target_peer(visit->win, visit->target);
}

static void send_instead(struct vb_win *win, struct vb_target *target, enum purpose purpose)
{
    static const enum vb_win_packet_type types[] = {[LOCK_SHARED] = VB_WIN_PACKET_LOCK_SHARED,
                                                    [LOCK_EXCLUSIVE] = VB_WIN_PACKET_LOCK_EXCLUSIVE,
                                                    [UNLOCK] = VB_WIN_PACKET_UNLOCK};

    vb_win_send(win, target->rank, types[purpose], NULL, 0);
}

/* The visit has done its work, or has failed with its status. */
static void conclude(struct visit *visit)
{
    struct vb_win *win = visit->win;
    struct vb_target *target = visit->target;

    visit->is_concluded = true;
    win->working_visits--;
    target->hca.penalty /= 2;
    if (visit->status != VB_OK)
        target->error = visit->status;
    else
        win->worker->counters.rma_hca_operations++;
    if (visit->purpose == APPLY) {
        vb_batch_finish(win, target, visit->batch, visit->previous, visit->status);
        vb_batch_send_closed(win, target);
    } else if (visit->purpose != UNLOCK) {
        target->granted = visit->status == VB_OK;
    }
}

static void give_way(struct visit *visit)
{
    struct vb_target *target = visit->target;

    visit->is_concluded = true;
    visit->win->working_visits--;
    target->hca.penalty = (uint32_t)vb_min(vb_max(2 * (size_t)target->hca.penalty, SKIPS_MIN), SKIPS_MAX);
    target->hca.skips = target->hca.penalty;
    if (visit->purpose == APPLY) {
        visit->batch->state = VB_BATCH_UNSENT;
        vb_batch_send_closed(visit->win, target);
    } else {
        send_instead(visit->win, target, visit->purpose);
    }
}

static void end_visit(struct visit *visit)
{
    if (!visit->is_concluded)
        conclude(visit);
    visit->win->visits--;
    free(visit);
}

/* Every round has a read, so it never ends inside the call that starts it. */
static void on_step_done(struct vb_completion *completion)
{
    struct visit *visit = vb_container_of(completion, struct step, op.completion)->visit;

    if (completion->error)
        visit->status = completion->error;
    if (--visit->steps_left == 0)
        (visit->status == VB_OK ? visit->after_round : end_visit)(visit);
}

static void begin_round(struct visit *visit, void (*after)(struct visit *))
{
    visit->after_round = after;
    visit->step_count = 0;
    visit->steps_left = 1;
}

static void end_round(struct visit *visit)
{
    visit->steps_left--;
}

static struct vb_rma_op *add_step(struct visit *visit, size_t offset)
{
    struct step *step = &visit->steps[visit->step_count++];

    step->visit = visit;
    step->op =
        (struct vb_rma_op){.completion.on_done = on_step_done, .scope = &visit->scope, .offset = offset};
    visit->steps_left++;
    return &step->op;
}

static void swap_owner(struct visit *visit, uint64_t expected, uint64_t desired)
{
    visit->swap = (struct vb_compare_swap){.expected = expected, .desired = desired};
    vb_rma_compare_and_swap(add_step(visit, offsetof(struct vb_hca_lock, owner)), peer_of(visit),
                            &visit->target->info.lock_key, &visit->swap);
}

static void move(struct visit *visit, enum vb_rdma_action action, const struct vb_rkey *key, size_t offset,
                 void *local, size_t length)
{
    struct vb_rma_op *op = add_step(visit, offset);

    op->action = action;
    op->local = local;
    op->length = length;
    vb_rma_start(op, peer_of(visit), key);
}

static void read_state(struct visit *visit)
{
    move(visit, VB_RDMA_READ, &visit->target->info.lock_key, offsetof(struct vb_hca_lock, state),
         &visit->state, sizeof visit->state);
}

static void move_element(struct visit *visit, enum vb_rdma_action action, char *local)
{
    const struct vb_rma_record *record = vb_batch_first_record(visit->batch);

    move(visit, action, &visit->region.key, record->offset - visit->region.start, local, record->length);
}

/* With a token, the packet says that the lock may still hold it, and that no HCA can clear it. */
static void send_released(const struct visit *visit, uint64_t token)
{
    vb_win_send(visit->win, visit->target->rank, VB_WIN_PACKET_RELEASED, &token, sizeof token);
}

/* A release causes no event at the target, whose CPU may be asleep. */
static void on_released(struct visit *visit)
{
    if (visit->swap.refused || visit->state.version % 2)
        send_released(visit, visit->swap.refused ? visit->token : 0);
    end_visit(visit);
}

static void release(struct visit *visit)
{
    begin_round(visit, on_released);
    swap_owner(visit, visit->token, 0);
    read_state(visit);
    end_round(visit);
}

static void on_written(struct visit *visit)
{
    if (!visit->token) {
        end_visit(visit);
        return;
    }
    release(visit);
    conclude(visit);
}

/* Until its flush is done a write could be repeated, and so overwrite what a later owner has written. */
static void flush_and_end_round(struct visit *visit)
{
    vb_rma_flush(add_step(visit, 0), peer_of(visit));
    end_round(visit);
}

static void update_element(struct visit *visit)
{
    const struct vb_rma_record *record = vb_batch_first_record(visit->batch);

    memcpy(visit->next, visit->previous, record->length);
    vb_rma_effect_apply(record->effect, vb_rma_record_kernel(record), visit->next,
                        vb_rma_record_operand(record), record->length);
    if (memcmp(visit->next, visit->previous, record->length) == 0) {
        on_written(visit);
        return;
    }
    begin_round(visit, on_written);
    move_element(visit, VB_RDMA_WRITE, visit->next);
    flush_and_end_round(visit);
}

static void write_holders(struct visit *visit, int64_t holders)
{
    visit->state.holders = holders;
    begin_round(visit, on_written);
    move(visit, VB_RDMA_WRITE, &visit->target->info.lock_key, offsetof(struct vb_hca_lock, state.holders),
         &visit->state.holders, sizeof holders);
    flush_and_end_round(visit);
}

static void on_read(struct visit *visit)
{
    int64_t holders = visit->state.holders;

    if (visit->purpose == APPLY) {
        update_element(visit);
    } else if (visit->purpose == UNLOCK) {
        write_holders(visit, holders < 0 ? 0 : holders - 1);
    } else if (visit->purpose == LOCK_SHARED && holders >= 0) {
        write_holders(visit, holders + 1);
    } else if (holders == 0) {
        visit->target->hca.token = visit->token;
        end_visit(visit);
    } else {
        release(visit);
        give_way(visit);
    }
}

static void read_again(struct visit *visit)
{
    begin_round(visit, on_read);
    if (visit->purpose == APPLY)
        move_element(visit, VB_RDMA_READ, visit->previous);
    else
        read_state(visit);
    end_round(visit);
}

static void on_attempted(struct visit *visit)
{
    struct vb_target *target = visit->target;
    uint64_t found = visit->swap.found, version = visit->state.version;

    if (visit->swap.refused || (found != 0 && found != visit->token)) {
        if (visit->swap.refused)
            send_released(visit, visit->token);
        give_way(visit);
        end_visit(visit);
    } else if (version % 2) {
        release(visit);
        give_way(visit);
    } else if (version != target->hca.version) {
        target->hca.version = version;
        read_again(visit);
    } else {
        on_read(visit);
    }
}

static struct visit *new_visit(struct vb_win *win, struct vb_target *target, enum purpose purpose)
{
    struct visit *visit = vb_allocate_or_die(sizeof *visit, "a one-sided operation");

    visit->win = win;
    visit->target = target;
    visit->purpose = purpose;
    win->visits++;
    win->working_visits++;
    return visit;
}

static void attempt(struct visit *visit)
{
    struct vb_win *win = visit->win;

    visit->token = vb_hca_token(++win->tokens_made, win->rank, visit->purpose == LOCK_EXCLUSIVE);
    begin_round(visit, on_attempted);
    swap_owner(visit, 0, visit->token);
    read_state(visit);
    if (visit->purpose == APPLY)
        move_element(visit, VB_RDMA_READ, visit->previous);
    end_round(visit);
}

/* A rank on the target's node has no QP to it, and goes through its CPU. */
static bool is_in_reach(const struct vb_win *win, const struct vb_target *target)
{
    return target->info.lock_key.has_mr && !target->local && vb_settings.rma_hca_lock &&
           vb_rma_uses_hca(vb_target_peer(win, target));
}

static bool is_time_to_try(struct vb_target *target)
{
    if (target->hca.skips == 0)
        return true;
    target->hca.skips--;
    return false;
}

/* False unless one registered region holds the whole element. */
static bool find_element(const struct vb_win *win, const struct vb_target *target,
                         const struct vb_rma_record *record, struct vb_attached_region *region)
{
    *region = (struct vb_attached_region){.key = target->info.key};
    if (win->flavor == MPI_WIN_FLAVOR_DYNAMIC && !vb_dynamic_find_cached(target, record->offset, region))
        return false;
    return region->key.has_mr && record->offset + record->length <= region->start + region->key.length;
}

/* In an active-target epoch the target is about to poll anyway. RDMA would overtake a put that went in
 * packets.
 */
bool vb_hca_lock_could_apply(const struct vb_win *win, struct vb_target *target, const struct vb_batch *batch)
{
    const struct vb_rma_record *record = vb_batch_first_record(batch);
    struct vb_attached_region region;

    return batch->atomic && batch == vb_batch_oldest(target) && batch->size == vb_rma_record_size(record) &&
           record->length <= ELEMENT_MAX && !record->segment_count && !vb_win_is_in_active_epoch(win) &&
           is_in_reach(win, target) &&
           vb_rma_requests_are_done(&target->scope, vb_target_peer(win, target)) &&
           find_element(win, target, record, &region);
}

void vb_hca_lock_try_apply(struct vb_win *win, struct vb_target *target, struct vb_batch *batch)
{
    if (!target->hca.token && !is_time_to_try(target))
        return;
    struct visit *visit = new_visit(win, target, APPLY);

    visit->batch = batch;
    batch->state = VB_BATCH_WITH_HCA;
    find_element(win, target, vb_batch_first_record(batch), &visit->region);
    (target->hca.token ? read_again : attempt)(visit);
}

static void attempt_or_send(struct vb_win *win, struct vb_target *target, enum purpose purpose)
{
    if (vb_unlikely(win->error))
        return;
    if (is_in_reach(win, target) && is_time_to_try(target))
        attempt(new_visit(win, target, purpose));
    else
        send_instead(win, target, purpose);
}

void vb_hca_lock_request(struct vb_win *win, struct vb_target *target, bool exclusive)
{
    attempt_or_send(win, target, exclusive ? LOCK_EXCLUSIVE : LOCK_SHARED);
}

void vb_hca_lock_give_up(struct vb_win *win, struct vb_target *target)
{
    if (!target->hca.token) {
        attempt_or_send(win, target, UNLOCK);
        return;
    }
    struct visit *visit = new_visit(win, target, UNLOCK);

    visit->token = target->hca.token;
    target->hca.token = 0;
    on_written(visit);
}

void vb_hca_lock_await(const struct vb_win *win, bool released)
{
    vb_wait_until(vb_for_operations(win->worker), (released ? win->visits : win->working_visits) == 0);
}
