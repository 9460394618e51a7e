/* The messages of two-phase I/O. A client describes its runs to the aggregator as strided series, so a
 * regular view costs a few words however fine it is. The client's data goes straight from or to the user's
 * buffer. */
#include "mpi/io/exchange.h"

#include "core/p2p/match.h"

enum { TAG_LIST, TAG_DATA };

static void start(struct vb_transfer *transfer, const struct vb_comm *comm, bool sending, int rank, int tag)
{
    if (sending)
        vb_send(transfer, vb_group_peer(comm->peers, rank), VB_TRAFFIC_P2P,
                vb_envelope(comm->team.context, comm->rank, tag), false);
    else
        vb_receive(vb_default_worker(), transfer, vb_envelope(comm->team.context, rank, tag));
}

static vb_status move_bytes(const struct vb_comm *comm, bool sending, int rank, int tag, void *bytes,
                            size_t length)
{
    struct vb_transfer transfer;

    vb_transfer_init(&transfer, vb_bytes(bytes, length), NULL);
    start(&transfer, comm, sending, rank, tag);
    return vb_wait(vb_default_worker(), &transfer.completion);
}

static void describe(struct vb_io_batch *batch, struct vb_cursor *cursor)
{
    batch->count = batch->bytes = 0;
    while (batch->count < VB_IO_BATCH_SERIES_MAX && batch->bytes < VB_IO_BATCH_BYTES_MAX) {
        struct vb_series *series = &batch->series[batch->count];
        if (!vb_cursor_next_series(cursor, VB_IO_BATCH_BYTES_MAX - batch->bytes, series))
            break;
        batch->bytes += series->first.length * series->count;
        batch->count++;
    }
    batch->is_last = cursor->offset == cursor->end;
}

static void serve_self(struct vb_io_exchange *exchange, size_t skip)
{
    const struct vb_io_batch *batch = &exchange->as_client;
    const struct vb_buffer *memory = &exchange->access->memory;
    bool direct = vb_buffer_is_cpu_copyable(memory);
    char *packed = direct ? (char *)vb_buffer_start(memory) + skip : exchange->packed;

    if (exchange->access->writing) {
        if (!direct)
            vb_pack(memory, skip, packed, batch->bytes);
        vb_collective_buffer_scatter(&exchange->buffer, batch->series, batch->count, packed);
    } else {
        vb_collective_buffer_gather(&exchange->buffer, batch->series, batch->count, packed);
        if (!direct)
            vb_unpack(memory, skip, packed, batch->bytes);
    }
}

static void listen_for_list(struct vb_io_exchange *exchange)
{
    vb_transfer_init(&exchange->listen, vb_bytes(&exchange->as_aggregator, sizeof exchange->as_aggregator),
                     NULL);
    if (exchange->clients_left)
        start(&exchange->listen, exchange->access->file->comm, false, MPI_ANY_SOURCE, TAG_LIST);
}

static vb_status move_batch(struct vb_io_exchange *exchange, int client)
{
    const struct vb_io_batch *batch = &exchange->as_aggregator;
    bool writing = exchange->access->writing;

    if (!writing)
        vb_collective_buffer_gather(&exchange->buffer, batch->series, batch->count, exchange->packed);
    vb_status status =
        move_bytes(exchange->access->file->comm, !writing, client, TAG_DATA, exchange->packed, batch->bytes);
    if (writing && !status)
        vb_collective_buffer_scatter(&exchange->buffer, batch->series, batch->count, exchange->packed);
    return status;
}

/* Serves the batch whose list has arrived. Its client started both transfers at once, so this needs only that
 * rank's progress, and ranks that serve each other cannot deadlock. */
static vb_status serve(struct vb_io_exchange *exchange)
{
    vb_status status = exchange->listen.completion.error;

    if (status || (status = move_batch(exchange, exchange->listen.completion.source)))
        return status;
    exchange->clients_left -= (int)exchange->as_aggregator.is_last;
    listen_for_list(exchange);
    return VB_OK;
}

/* Serves clients until the completion is done or, without one, until none is left. */
static vb_status serve_until(struct vb_io_exchange *exchange, const struct vb_completion *completion)
{
    const bool *has_list = &exchange->listen.completion.done;
    vb_status status = VB_OK;

    while (!status && exchange->clients_left && !(completion && completion->done)) {
        status = vb_wait_until(vb_for_team(&exchange->access->file->comm->team),
                               *has_list || (completion && completion->done));
        if (status)
            return vb_file_failure(exchange->access->file);
        if (*has_list)
            status = serve(exchange);
    }
    return status;
}

/* The two transfers of a batch, at its client. */
struct client_transfers {
    struct vb_transfer list, data;
};

static void start_client_transfers(struct vb_io_exchange *exchange, int aggregator, size_t skip,
                                   struct client_transfers *transfers)
{
    const struct vb_file_access *access = exchange->access;
    struct vb_io_batch *batch = &exchange->as_client;

    vb_transfer_init(&transfers->list,
                     vb_bytes(batch, (size_t)((char *)&batch->series[batch->count] - (char *)batch)), NULL);
    start(&transfers->list, access->file->comm, true, aggregator, TAG_LIST);
    vb_transfer_init(&transfers->data, access->memory, NULL);
    transfers->data.skip = skip;
    transfers->data.limit = batch->bytes;
    start(&transfers->data, access->file->comm, access->writing, aggregator, TAG_DATA);
}

static struct vb_cursor cursor_in(const struct vb_file_access *access, struct vb_run range)
{
    const struct vb_view *view = &access->file->view;
    size_t before = vb_view_count_below(view, access->offset, access->moved, range.address);
    size_t offset = access->offset + before, most = vb_min(access->moved - before, range.length);

    return vb_view_cursor(view, offset,
                          vb_view_count_below(view, offset, most, range.address + range.length));
}

bool vb_io_exchange_has_bytes_in(const struct vb_io_exchange *exchange, struct vb_run domain)
{
    struct vb_cursor cursor = cursor_in(exchange->access, domain);

    return cursor.offset < cursor.end;
}

void vb_io_exchange_begin(struct vb_io_exchange *exchange, int clients)
{
    exchange->clients_left = clients;
    listen_for_list(exchange);
}

/* A transfer is on the stack or in the exchange, so it must end even after a failure. */
static vb_status finish(struct vb_transfer *transfer, vb_status status)
{
    if (status && !transfer->completion.done)
        vb_transfer_cancel(vb_default_worker(), transfer);
    vb_status own = vb_wait(vb_default_worker(), &transfer->completion);
    return status ? status : own;
}

vb_status vb_io_exchange_with(struct vb_io_exchange *exchange, int aggregator, struct vb_run domain)
{
    const struct vb_file_access *access = exchange->access;
    vb_status status = VB_OK;

    for (struct vb_cursor cursor = cursor_in(access, domain); cursor.offset < cursor.end && !status;) {
        size_t skip = cursor.offset - access->offset;
        struct client_transfers transfers;

        describe(&exchange->as_client, &cursor);
        if (aggregator == access->file->comm->rank) {
            serve_self(exchange, skip);
            continue;
        }
        start_client_transfers(exchange, aggregator, skip, &transfers);
        status = finish(&transfers.list, serve_until(exchange, &transfers.list.completion));
        status = finish(&transfers.data, status ? status : serve_until(exchange, &transfers.data.completion));
    }
    return status;
}

vb_status vb_io_exchange_end(struct vb_io_exchange *exchange, vb_status status)
{
    if (!status)
        status = serve_until(exchange, NULL);
    return exchange->clients_left ? finish(&exchange->listen, status) : status;
}
