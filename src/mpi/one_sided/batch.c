/* The origin's queues of batches: fills them, sends them and ends them. */
#include "mpi/one_sided/batch.h"

#include <stdlib.h>

#include "base/assert.h"
#include "base/message.h"
#include "mpi/one_sided/control.h"
#include "mpi/one_sided/copied/offer.h"
#include "mpi/one_sided/failure.h"
#include "mpi/one_sided/served/hca_lock.h"
#include "mpi/one_sided/served/rdma.h"

enum {
    BATCHES_MAX = 64, /* of one window */
    /* From PULL_MIN bytes on, one kernel copy of an operand costs less than two copies by way of packets. The
     * target is busy for one PULL_MAX at a time. */
    PULL_MIN = 32 * VB_KIB,
    PULL_MAX = 512 * VB_KIB,
    GATHERED_MAX = 4 * VB_KIB,
    QUICK_POLLS = 64,
};

static struct vb_list spares; /* shared by all windows, since a program may have hundreds */

static struct vb_batch *next_of(const struct vb_batch *batch)
{
    return (struct vb_batch *)batch->link.next;
}

static void deliver_results(const struct vb_batch *batch, const char *values, vb_status status)
{
    for (const struct vb_batch_result *result = batch->results; result < batch->results + batch->result_count;
         result++) {
        if (values) {
            if (result->buffer.type)
                vb_unpack(&result->buffer, result->offset, values, result->length);
            else
                vb_copy_payload(result->buffer.base, values, result->length);
            values += result->length;
        }
        if (result->buffer.type)
            vb_object_release(&result->buffer.type->object);
        vb_win_request_count_down(result->request, status);
    }
}

static void stop_awaiting_peer(struct vb_batch_queue *queue)
{
    if (queue->peer)
        vb_pending_remove(queue->peer, &queue->pending);
    queue->peer = NULL;
}

void vb_batch_finish(struct vb_win *win, struct vb_target *target, struct vb_batch *batch,
                     const char *results, vb_status status)
{
    struct vb_batch_queue *queue = &target->queue;

    if (status != VB_OK)
        target->error = status;
    deliver_results(batch, status == VB_OK ? results : NULL, status);
    if (batch->operand)
        vb_win_request_count_down(batch->request, status);
    if (queue->open == batch)
        queue->open = NULL;
    if (queue->unsent == batch)
        queue->unsent = next_of(batch);
    if (batch->state == VB_BATCH_SENT)
        queue->sent_bytes -= batch->size;
    queue->deadline = 0;
    vb_list_remove(&queue->batches, &batch->link);
    vb_list_insert_after(&spares, NULL, &batch->link);
    win->batch_count--;
    if (vb_list_is_empty(&queue->batches)) {
        vb_list_remove(&win->busy_targets, &queue->link);
        stop_awaiting_peer(queue);
    }
}

/* A batch that the HCA carries out ends with its own operations. */
static void fail_batches(struct vb_target *target, vb_status error)
{
    vb_list_for_each (link, &target->queue.batches)
        if (((struct vb_batch *)link)->state != VB_BATCH_WITH_HCA)
            vb_batch_finish(target->win, target, (struct vb_batch *)link, NULL, error);
}

void vb_batch_fail_all(struct vb_win *win)
{
    vb_list_for_each (link, &win->busy_targets)
        fail_batches(vb_container_of(link, struct vb_target, queue.link), win->error);
}

static void on_peer_failed(struct vb_peer *peer, struct vb_pending *pending)
{
    struct vb_target *target = vb_container_of(pending, struct vb_target, queue.pending);

    stop_awaiting_peer(&target->queue);
    fail_batches(target, peer->error);
}

/* A reply may come for a batch that the origin has ended already; see offer.c. */
void vb_batch_on_applied(struct vb_win *win, struct vb_target *target, uint32_t number, const char *results)
{
    struct vb_batch *batch = vb_batch_oldest(target);

    target->queue.unanswered--;
    target->queue.penalty /= 2;
    if (batch && batch->state == VB_BATCH_SENT && batch->number == number)
        vb_batch_finish(win, target, batch, results, VB_OK);
}

static bool send_batch(struct vb_win *win, struct vb_target *target, struct vb_batch *batch)
{
    struct vb_batch_queue *queue = &target->queue;

    if (vb_unlikely(win->error))
        return false;
    batch->number = queue->next_number;
    if (win->mode == VB_WIN_SERVED)
        vb_win_send_numbered(win, target->rank, VB_WIN_PACKET_BATCH, batch->number, batch->records,
                             batch->size);
    else if (!vb_offer_send(win, target, batch))
        return false;
    batch->state = VB_BATCH_SENT;
    queue->next_number = (batch->number + 1) % VB_BATCH_NUMBERS;
    queue->unanswered++;
    queue->sent_bytes += batch->size;
    win->worker->counters.rma_batches++;
    return true;
}

bool vb_batch_send_closed(struct vb_win *win, struct vb_target *target)
{
    struct vb_batch_queue *queue = &target->queue;
    struct vb_batch *first = queue->unsent;

    while (queue->unsent != queue->open && queue->unsent->state == VB_BATCH_UNSENT &&
           send_batch(win, target, queue->unsent))
        queue->unsent = next_of(queue->unsent);
    return queue->unsent != first;
}

void vb_batch_close(struct vb_win *win, struct vb_target *target, bool awaited)
{
    struct vb_batch *batch = target->queue.open;

    target->queue.open = NULL;
    if (vb_unlikely(win->error)) {
        vb_win_note_failure(win, win->error); /* the batch may be newer than the failure */
    } else if (batch && batch->state == VB_BATCH_GATHERING) {
        const struct vb_rma_record *record = vb_batch_first_record(batch);

        vb_win_write_copy(win, target, record->offset, vb_rma_record_operand(record), record->length);
        vb_batch_finish(win, target, batch, NULL, VB_OK);
    } else if (batch && awaited && win->mode == VB_WIN_SERVED &&
               vb_hca_lock_could_apply(win, target, batch)) {
        vb_hca_lock_try_apply(win, target, batch);
    }
    vb_batch_send_closed(win, target);
}

/* The program must flush to see a fetched value, and only then can the HCA carry out the operation. */
static bool is_left_for_flush(const struct vb_win *win, struct vb_target *target)
{
    const struct vb_batch *batch = target->queue.open;

    return win->mode == VB_WIN_SERVED && batch->fetched && vb_hca_lock_could_apply(win, target, batch);
}

/* In a served window a closed batch needs nothing more from here. In a copied one the target may not come. */
static bool advance(struct vb_task *task)
{
    struct vb_win *win = vb_container_of(task, struct vb_win, batch_task);
    bool advanced = false;

    if (vb_unlikely(win->error)) {
        vb_win_note_failure(win, win->error);
        return false;
    }
    vb_list_for_each (link, &win->busy_targets) {
        struct vb_target *target = vb_container_of(link, struct vb_target, queue.link);

        if (target->queue.open && !is_left_for_flush(win, target)) {
            vb_batch_close(win, target, false);
            advanced = true;
        }
        if (win->mode == VB_WIN_COPIED) {
            advanced |= vb_batch_send_closed(win, target);
            advanced |= vb_offer_take_back_if_due(win, target);
        }
    }
    if (win->mode == VB_WIN_COPIED && !vb_list_is_empty(&win->busy_targets))
        vb_task_schedule(win->worker, task);
    return advanced;
}

/* The task would make each poll several times as long, and so delay both the reply and this rank's own
 * answers. */
void vb_batch_poll_for_replies(struct vb_win *win, const struct vb_target *target)
{
    const struct vb_batch_queue *queue = &target->queue;

    if (win->mode != VB_WIN_COPIED || vb_list_is_empty(&queue->batches) || queue->unsent || queue->takes_back)
        return;
    vb_task_cancel(win->worker, &win->batch_task);
    for (int polls = 0; polls < QUICK_POLLS && !vb_list_is_empty(&queue->batches); polls++)
        vb_progress(win->worker);
    if (!vb_list_is_empty(&win->busy_targets))
        vb_task_schedule(win->worker, &win->batch_task);
}

/* The target has no open batch, and the window has room for one. */
static struct vb_batch *open_batch(struct vb_win *win, struct vb_target *target)
{
    struct vb_batch_queue *queue = &target->queue;
    struct vb_peer *peer = vb_target_peer(win, target);
    struct vb_batch *batch = (struct vb_batch *)vb_list_pop(&spares);

    if (!batch)
        batch = vb_allocate_or_die(sizeof *batch, "one-sided operations");
    memset(batch, 0, offsetof(struct vb_batch, records));
    batch->serial = ++win->fragments_issued;
    batch->capacity = (uint32_t)vb_min(peer->endpoint->limits->max_payload, sizeof batch->records);
    if (vb_unlikely(peer->error) &&
        win->mode == VB_WIN_COPIED) /* it may have no endpoint, and gets no offer */
        batch->capacity = sizeof batch->records;
    if (vb_list_is_empty(&queue->batches))
        vb_list_append(&win->busy_targets, &queue->link);
    if (!queue->peer)
        vb_pending_add(queue->peer = peer, &queue->pending, on_peer_failed);
    vb_list_append(&queue->batches, &batch->link);
    if (!queue->unsent)
        queue->unsent = batch;
    win->batch_count++;
    win->batch_task.run = advance;
    vb_task_schedule(win->worker, &win->batch_task);
    return queue->open = batch;
}

/* Closes the target's open batch, if it has one, and opens another. During a wait, other threads may open one
 * first. */
static struct vb_batch *start_new_batch(struct vb_win *win, struct vb_target *target)
{
    while (vb_unlikely(win->batch_count >= BATCHES_MAX)) {
        vb_list_for_each (link, &win->busy_targets)
            vb_batch_close(win, vb_container_of(link, struct vb_target, queue.link), false);
        vb_wait_until(vb_for_operations(win->worker), win->batch_count < BATCHES_MAX);
    }
    if (target->queue.open)
        vb_batch_close(win, target, false);
    return open_batch(win, target);
}

/* The batch's last record fetches `result.length` bytes. */
VB_INLINE void add_result(struct vb_target *target, struct vb_batch *batch, struct vb_batch_result result)
{
    batch->results[batch->result_count++] = result;
    batch->fetched += (uint32_t)result.length;
    target->queue.last_awaited = batch->serial;
}

VB_INLINE bool has_room(const struct vb_batch *batch, size_t size, size_t fetched)
{
    return batch->size + size <= batch->capacity && batch->fetched + fetched <= batch->capacity &&
           batch->result_count < VB_BATCH_RESULTS_MAX;
}

vb_status vb_batch_add_short(struct vb_win *win, struct vb_target *target, struct vb_rma_record record,
                             const void *operand, void *result, bool atomic)
{
    struct vb_batch *batch = target->queue.open;
    size_t size = vb_rma_record_size(&record);

    if (!batch || !has_room(batch, size, result ? record.length : 0))
        batch = start_new_batch(win, target);
    vb_assert(size <= batch->capacity);
    char *place = batch->records + batch->size;
    *(struct vb_rma_record *)place = record;
    vb_copy(place + sizeof record, operand, vb_rma_operand_length(&record));
    batch->size += (uint32_t)size;
    batch->atomic |= atomic;
    if (result)
        add_result(target, batch, (struct vb_batch_result){.buffer.base = result, .length = record.length});
    return VB_OK;
}

static bool is_pulled(const struct vb_win *win, const struct vb_win_op *operation)
{
    return win->mode == VB_WIN_COPIED && operation->length >= PULL_MIN && !operation->result.type &&
           vb_buffer_is_contiguous(&operation->target) && vb_buffer_is_cpu_copyable(&operation->origin);
}

static void add_pulled(struct vb_win *win, struct vb_target *target, const struct vb_win_op *operation)
{
    size_t most = vb_win_op_whole_elements(operation, PULL_MAX);

    for (size_t offset = 0; offset < operation->length; offset += most) {
        struct vb_batch *batch = start_new_batch(win, target);
        struct vb_offer_pull *pull = (struct vb_offer_pull *)batch->records;

        batch->operand = (char *)vb_buffer_start(&operation->origin) + offset;
        pull->record = vb_rma_record_for(operation->effect, operation->op, operation->target.type,
                                         operation->range.start + offset,
                                         vb_min(most, operation->length - offset), false);
        pull->address = (uintptr_t)batch->operand;
        batch->size = sizeof *pull;
        batch->atomic = operation->atomic;
        batch->request = operation->request;
        vb_win_request_count_up(batch->request);
        target->queue.last_awaited = batch->serial;
        vb_batch_close(win, target, false);
    }
}

/* Adds a record for as much of the operation from `offset` on as fits, and returns how much that was. */
static size_t add_record(struct vb_target *target, struct vb_batch *batch, const struct vb_win_op *operation,
                         size_t offset)
{
    struct vb_rma_record *record = (struct vb_rma_record *)(batch->records + batch->size);
    struct vb_rma_update update = {.effect = operation->effect,
                                   .op = operation->op,
                                   .operand = &operation->origin,
                                   .target = &operation->target,
                                   .result = operation->result.type ? &operation->result : NULL,
                                   .length = operation->length,
                                   .unit = vb_win_op_unit(operation)};
    size_t length = has_room(batch, 0, 0)
                        ? vb_rma_encode(&update, offset, record, batch->capacity - batch->size,
                                        batch->capacity - batch->fetched)
                        : 0;

    if (!length)
        return 0;
    batch->size += (uint32_t)vb_rma_record_size(record);
    batch->atomic |= operation->atomic;
    if (update.result) {
        vb_object_retain(&update.result->type->object);
        vb_win_request_count_up(operation->request);
        add_result(target, batch,
                   (struct vb_batch_result){*update.result, offset, length, operation->request});
    }
    return length;
}

/* A request that fetches is sent at once, since the program may compute before it waits. */
vb_status vb_batch_add(struct vb_win *win, struct vb_target *target, const struct vb_win_op *operation)
{
    if (is_pulled(win, operation)) {
        add_pulled(win, target, operation);
        return VB_OK;
    }
    size_t offset = target->queue.open ? add_record(target, target->queue.open, operation, 0) : 0;
    while (offset < operation->length)
        offset += add_record(target, start_new_batch(win, target), operation, offset);
    if (operation->request && operation->result.type)
        vb_batch_close(win, target, false);
    return VB_OK;
}

bool vb_batch_gather(struct vb_win *win, struct vb_target *target, const struct vb_win_op *operation)
{
    struct vb_batch *batch = target->queue.open;

    if (vb_list_is_empty(&target->queue.batches) && win->batch_count < BATCHES_MAX) {
        batch = open_batch(win, target);
        batch->state = VB_BATCH_GATHERING;
        *(struct vb_rma_record *)batch->records =
            vb_rma_record_for(VB_RMA_REPLACE, NULL, &vb_byte_type, operation->range.start, 0, false);
    }
    if (!batch || batch->state != VB_BATCH_GATHERING)
        return false;
    struct vb_rma_record *record = (struct vb_rma_record *)batch->records;
    if (record->offset + record->length != operation->range.start)
        return false;
    vb_pack(&operation->origin, 0, batch->records + sizeof *record + record->length, operation->length);
    record->length += (uint32_t)operation->length;
    if (record->length >= GATHERED_MAX)
        vb_batch_close(win, target, false);
    return true;
}

void vb_batch_end_gathering(struct vb_win *win, struct vb_target *target)
{
    if (target->queue.open && target->queue.open->state == VB_BATCH_GATHERING)
        vb_batch_close(win, target, false);
}

void vb_batch_free_spares(void)
{
    for (struct vb_link *link; (link = vb_list_pop(&spares));)
        free(link);
}
