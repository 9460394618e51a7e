/* Partitioned communication. The two requests are matched once, when they are made: the sender sends a setup
 * message, which holds a new context id and its partitioning. Each of the sender's partitions then travels as
 * a collective message on that context, as soon as it is ready. */
#include <stdlib.h>

#include "base/message.h"
#include "core/closures.h"
#include "core/p2p/coll_message.h"
#include "mpi/bodies.h"
#include "mpi/point_to_point/start.h"

struct layout {
    uint64_t context, partitions, partition_size;
};

/* The setup message. It is allocated apart from its request, which the user may free before the other side
 * has made its own. */
struct setup {
    struct vb_transfer transfer;
    struct layout layout;
    struct partitioned *owner; /* NULL once the request has been freed */
};

struct part {
    struct vb_transfer transfer;
    struct partitioned *partitioned;
    bool started;
};

struct partitioned {
    struct vb_request *request;
    struct vb_buffer buffer;
    int rank, tag, partitions;
    struct setup *setup;   /* until it has been sent or received */
    vb_status setup_error; /* every start of the request ends with it */
    struct layout sent;
    struct vb_derived_context
        derived;        /* `sent.context`, once that is known, so that a revocation closes it */
    struct part *parts; /* one for each of the sender's partitions */
    size_t unfinished;
};

static const struct vb_request_type partitioned_send, partitioned_receive;

static size_t bytes_sent(const struct partitioned *partitioned)
{
    return partitioned->sent.partitions * partitioned->sent.partition_size;
}

static void note_error(struct partitioned *partitioned, vb_status error)
{
    if (!partitioned->request->completion.error)
        partitioned->request->completion.error = error;
}

static void count_down(struct partitioned *partitioned)
{
    if (--partitioned->unfinished > 0)
        return;
    note_error(partitioned, partitioned->setup_error);
    vb_complete(&partitioned->request->completion);
}

static void on_part_done(struct vb_completion *completion)
{
    struct partitioned *partitioned =
        vb_container_of(completion, struct part, transfer.completion)->partitioned;

    note_error(partitioned, completion->error);
    count_down(partitioned);
}

static void start_part(struct partitioned *partitioned, size_t index)
{
    struct part *part = &partitioned->parts[index];
    const struct vb_comm *comm = (struct vb_comm *)partitioned->request->owner;
    struct vb_peer *peer = vb_group_peer_on(comm->worker, comm->peers, partitioned->rank);
    struct vb_header key = vb_coll_message_key(partitioned->sent.context, 0, (uint32_t)index);
    size_t size = vb_buffer_size(&partitioned->buffer);

    part->partitioned = partitioned;
    part->started = true;
    vb_transfer_init(&part->transfer, partitioned->buffer, on_part_done);
    part->transfer.skip = vb_min(index * partitioned->sent.partition_size, size);
    part->transfer.limit = vb_min(partitioned->sent.partition_size, size - part->transfer.skip);
    if (partitioned->request->type == &partitioned_send)
        vb_coll_message_send(&part->transfer, peer, key);
    else
        vb_coll_message_receive(&part->transfer, peer, key);
}

/* Receives may complete at once. The extra count keeps the request from completing inside the loop. */
static void post_receives(struct partitioned *partitioned)
{
    partitioned->unfinished = partitioned->sent.partitions + 1;
    for (size_t i = 0; i < partitioned->sent.partitions; i++)
        start_part(partitioned, i);
    count_down(partitioned);
}

static void derive_context(struct partitioned *partitioned)
{
    struct vb_lock *nested = vb_lock_nest();

    partitioned->derived.context = partitioned->sent.context;
    partitioned->derived.parent = ((struct vb_comm *)partitioned->request->owner)->team.context;
    vb_derived_context_add(&partitioned->derived);
    vb_lock_unnest(nested);
}

static void on_setup_done(struct vb_completion *completion)
{
    struct setup *setup = vb_container_of(completion, struct setup, transfer.completion);
    struct partitioned *partitioned = setup->owner;

    if (partitioned) {
        partitioned->setup = NULL;
        partitioned->setup_error = completion->error;
    }
    if (partitioned && partitioned->request->type == &partitioned_receive) {
        if (!completion->error) {
            partitioned->sent = setup->layout;
            derive_context(partitioned);
        }
        partitioned->parts =
            vb_allocate_or_die(partitioned->sent.partitions * sizeof(struct part), "the sender's partitions");
        if (partitioned->request->active)
            post_receives(partitioned);
    }
    free(setup);
}

static vb_status start_send(struct vb_request *request)
{
    struct partitioned *partitioned = request->state;

    for (int i = 0; i < partitioned->partitions; i++)
        partitioned->parts[i].started = false;
    partitioned->unfinished = (size_t)partitioned->partitions + 1;
    count_down(partitioned);
    vb_request_continue_in_background(request);
    return VB_OK;
}

static vb_status start_receive(struct vb_request *request)
{
    struct partitioned *partitioned = request->state;

    if (!partitioned->setup)
        post_receives(partitioned);
    vb_request_continue_in_background(request);
    return VB_OK;
}

static vb_status report_receive(struct vb_request *request, MPI_Status *status)
{
    const struct partitioned *partitioned = request->state;
    size_t sent = bytes_sent(partitioned), room = vb_buffer_size(&partitioned->buffer);
    int tag = partitioned->rank == MPI_PROC_NULL ? MPI_ANY_TAG : partitioned->tag;

    vb_status_fill(status, &(struct vb_completion){
                               .source = partitioned->rank, .tag = tag, .bytes = vb_min(sent, room)});
    if (sent > room)
        return vb_fail(MPI_ERR_TRUNCATE,
                       "rank %d sends %zu bytes in its partitions, but the receive holds only %zu",
                       partitioned->rank, sent, room);
    vb_status error = request->completion.error;
    return error ? vb_fail(error, "the partitioned receive ended with %s", vb_error_name(error)) : VB_OK;
}

static vb_status destroy(struct vb_request *request)
{
    struct partitioned *partitioned = request->state;

    if (partitioned->setup)
        partitioned->setup->owner = NULL;
    if (partitioned->derived.context) {
        struct vb_lock *nested = vb_lock_nest();

        vb_derived_context_remove(&partitioned->derived);
        vb_lock_unnest(nested);
    }
    vb_object_release(&partitioned->buffer.type->object);
    free(partitioned->parts);
    free(partitioned);
    return VB_OK;
}

/* Like a collective's, these requests may be neither freed while active nor cancelled. */
static const struct vb_request_type partitioned_send = {
    .name = "partitioned send",
    .start = start_send,
    .destroy = destroy,
    .collective = true,
};

static const struct vb_request_type partitioned_receive = {
    .name = "partitioned receive",
    .start = start_receive,
    .report = report_receive,
    .destroy = destroy,
    .collective = true,
};

static void start_setup(struct partitioned *partitioned, struct setup *setup, const struct vb_comm *comm)
{
    uint64_t context = comm->team.context + VB_CONTEXT_PARTITIONED;

    setup->owner = partitioned;
    partitioned->setup = setup;
    vb_transfer_init(&setup->transfer, vb_bytes(&setup->layout, sizeof setup->layout), on_setup_done);
    if (partitioned->request->type == &partitioned_send) {
        setup->layout = partitioned->sent;
        derive_context(partitioned);
        vb_send(&setup->transfer, vb_group_peer_on(comm->worker, comm->peers, partitioned->rank),
                VB_TRAFFIC_P2P, vb_envelope(context, comm->rank, partitioned->tag), false);
    } else {
        vb_receive(comm->worker, &setup->transfer, vb_envelope(context, partitioned->rank, partitioned->tag));
    }
}

static vb_status make_request(const struct vb_request_type *type, struct partitioned wanted, MPI_Count count,
                              struct vb_comm *comm, struct vb_request **request)
{
    struct vb_datatype *datatype = wanted.buffer.type;
    bool sending = type == &partitioned_send;

    if (__builtin_mul_overflow(wanted.partitions, count, &wanted.buffer.count) ||
        wanted.buffer.count >= datatype->count_limit)
        return vb_fail(MPI_ERR_COUNT, "%d partitions of %lld elements are too large", wanted.partitions,
                       (long long)count);
    if (sending) {
        struct vb_lock *nested = vb_lock_nest();

        wanted.sent =
            (struct layout){vb_context_mint(), (uint64_t)wanted.partitions, (size_t)count * datatype->size};
        vb_lock_unnest(nested);
        wanted.parts = calloc(vb_max(wanted.sent.partitions, 1), sizeof(struct part));
    }
    struct partitioned *partitioned = malloc(sizeof *partitioned);
    struct setup *setup = calloc(1, sizeof *setup);
    if (!partitioned || !setup || (sending && !wanted.parts) ||
        !(wanted.request = vb_comm_request_new(type, comm))) {
        free(partitioned);
        free(setup);
        free(wanted.parts);
        return vb_fail_no_memory("a partitioned request");
    }
    *partitioned = wanted;
    *request = wanted.request;
    (*request)->state = partitioned;
    vb_object_retain(&datatype->object);
    if (wanted.rank == MPI_PROC_NULL)
        free(setup);
    else
        start_setup(partitioned, setup, comm);
    return VB_OK;
}

vb_status vb_mpi_psend_init(const void *buf, int partitions, MPI_Count count, struct vb_datatype *datatype,
                            int dest, int tag, struct vb_comm *comm, VB_UNUSED struct vb_info *info,
                            struct vb_request **request)
{
    struct partitioned wanted = {
        .buffer = vb_user_buffer(buf, 0, datatype), .rank = dest, .tag = tag, .partitions = partitions};

    return make_request(&partitioned_send, wanted, count, comm, request);
}

vb_status vb_mpi_precv_init(void *buf, int partitions, MPI_Count count, struct vb_datatype *datatype,
                            int source, int tag, struct vb_comm *comm, VB_UNUSED struct vb_info *info,
                            struct vb_request **request)
{
    struct partitioned wanted = {
        .buffer = vb_user_buffer(buf, 0, datatype), .rank = source, .tag = tag, .partitions = partitions};

    return make_request(&partitioned_receive, wanted, count, comm, request);
}

static vb_status check_partition(const struct vb_request *request, const struct vb_request_type *type,
                                 int partition)
{
    const struct partitioned *partitioned = request->state;

    vb_request_enter(request);
    if (request->type != type)
        return vb_fail(MPI_ERR_REQUEST, "the request (%s) is not a %s", request->type->name, type->name);
    if (partition < 0 || partition >= partitioned->partitions)
        return vb_fail(MPI_ERR_ARG, "partition is %d, but the request has %d", partition,
                       partitioned->partitions);
    if (type == &partitioned_send && !request->active)
        return vb_fail(MPI_ERR_REQUEST, "the request has not been started");
    if (type == &partitioned_send && partitioned->parts[partition].started)
        return vb_fail(MPI_ERR_ARG, "partition %d has been marked ready already", partition);
    return VB_OK;
}

vb_status vb_mpi_pready(int partition, struct vb_request *request)
{
    struct partitioned *partitioned = request->state;
    vb_status status = check_partition(request, &partitioned_send, partition);

    if (status != VB_OK) {
        vb_error_set_object(request->owner);
    } else if (partitioned->rank == MPI_PROC_NULL) {
        partitioned->parts[partition].started = true;
        count_down(partitioned);
    } else {
        start_part(partitioned, (size_t)partition);
        vb_progress(vb_request_worker(request));
    }
    return status;
}

vb_status vb_mpi_pready_range(int partition_low, int partition_high, struct vb_request *request)
{
    vb_status status = VB_OK;

    for (int64_t partition = partition_low; partition <= partition_high && status == VB_OK; partition++)
        status = vb_mpi_pready((int)partition, request);
    return status;
}

vb_status vb_mpi_pready_list(int length, const int *array_of_partitions, struct vb_request *request)
{
    vb_status status = VB_OK;

    for (int i = 0; i < length && status == VB_OK; i++)
        status = vb_mpi_pready(array_of_partitions[i], request);
    return status;
}

/* Whether all of the sender's partitions that overlap one of the receiver's have arrived. Partitions of no
 * bytes overlap nothing, yet must wait for MPI_Pready too. So they are given notional sizes that make the two
 * buffers equally long. */
static bool has_arrived(const struct partitioned *partitioned, size_t partition)
{
    size_t theirs = partitioned->sent.partition_size;
    size_t ours = vb_buffer_size(&partitioned->buffer) / (size_t)partitioned->partitions;

    if (partitioned->setup)
        return false;
    if (theirs == 0) {
        theirs = (size_t)partitioned->partitions;
        ours = partitioned->sent.partitions;
    }
    for (size_t i = partition * ours / theirs;
         i < partitioned->sent.partitions && i * theirs < (partition + 1) * ours; i++)
        if (!partitioned->parts[i].transfer.completion.done)
            return false;
    return true;
}

vb_status vb_mpi_parrived(struct vb_request *request, int partition, int *flag)
{
    vb_status status = request ? check_partition(request, &partitioned_receive, partition) : VB_OK;

    if (status != VB_OK) {
        vb_error_set_object(request->owner);
        return status;
    }
    if (request && request->active && !has_arrived(request->state, (size_t)partition))
        vb_progress_or_yield(vb_request_worker(request));
    *flag = !request || !request->active || has_arrived(request->state, (size_t)partition);
    if (!request || !request->active || !vb_is_process_failure(request->completion.error))
        return VB_OK;
    *flag = false;
    vb_error_set_object(request->owner);
    return vb_fail_without_sender(request->completion.error, ((struct partitioned *)request->state)->rank);
}
