/* Reads packets from the rings and the shared queue, in the order of their sequence numbers. */
#include "verbs/receive.h"

#include <stdio.h>

#include "verbs/chore.h"
#include "verbs/completion.h"
#include "verbs/post.h"
#include "verbs/ring.h"

enum { BURST = 16 }; /* packets from one peer before the next gets a turn */

VB_INLINE uint32_t ring_lines(void)
{
    return (uint32_t)(vb_verbs.budget.ring_size / VB_LINE);
}

VB_INLINE struct vb_record *ring_head(const struct vb_inbound *in)
{
    return (struct vb_record *)(in->lines + (size_t)in->position * VB_LINE);
}

/* Acquire, so that nothing is read from the record before the mark that vouches for it. */
VB_INLINE bool is_marked(const void *mark)
{
    return __atomic_load_n((const uint8_t *)mark, __ATOMIC_ACQUIRE);
}

VB_INLINE struct vb_record *next_in_ring(const struct vb_inbound *in)
{
    if (!in->lines)
        return NULL;
    struct vb_record *record = ring_head(in);
    bool arrived = vb_verbs.polled
                       ? is_marked(&record->mark) &&
                             is_marked((char *)record + vb_record_lines(record->length) * VB_LINE - 1)
                       : in->announced > 0;
    return arrived && record->sequence == in->sequence ? record : NULL;
}

VB_INLINE struct vb_record *next_in_shared_queue(const struct vb_inbound *in)
{
    if (vb_likely(vb_list_is_empty(&in->receipts)))
        return NULL;
    const struct vb_receipt *receipt = vb_container_of(in->receipts.first, struct vb_receipt, link);
    struct vb_record *record = (struct vb_record *)(uintptr_t)receipt->buffer.addr;
    return record->sequence == in->sequence ? record : NULL;
}

VB_INLINE struct vb_record *next_record(const struct vb_connection *connection)
{
    struct vb_record *record = next_in_shared_queue(&connection->in);

    return record ? record : next_in_ring(&connection->in);
}

/* The marks are cleared before the credit is posted, and posting orders earlier stores. */
static void consume_from_ring(struct vb_connection *connection)
{
    struct vb_inbound *in = &connection->in;
    struct vb_record *record = ring_head(in);
    uint32_t lines = (uint32_t)vb_record_lines(record->length);

    connection->out.room += record->credit;
    if (vb_verbs.polled)
        for (char *line = (char *)record; line < (char *)record + (size_t)lines * VB_LINE; line += VB_LINE)
            line[offsetof(struct vb_record, mark)] = line[VB_LINE - 1] = 0;
    else
        in->announced--;
    in->sequence++;
    in->position = (in->position + lines) & (ring_lines() - 1);
    in->used_at = vb_verbs.shared_packets;
    in->freed += lines;
    if (vb_unlikely(in->freed >= ring_lines() / 4))
        vb_owe(connection, VB_CHORE_CREDIT);
}

static void consume(struct vb_connection *connection)
{
    const struct vb_record *record = next_in_shared_queue(&connection->in);

    if (vb_likely(!record)) {
        consume_from_ring(connection);
        return;
    }
    connection->out.room += record->credit;
    connection->in.sequence++;
    vb_receipt_recycle(vb_container_of(vb_list_pop(&connection->in.receipts), struct vb_receipt, link));
    vb_ring_note_shared_packet(connection);
}

VB_INLINE struct vb_packet packet_of(const struct vb_record *record)
{
    return (struct vb_packet){record->header, record->payload, record->length, record->kind};
}

static void obey(struct vb_connection *connection, struct vb_packet packet)
{
    if (packet.kind == VB_PACKET_HOST_NAME)
        snprintf(connection->host, sizeof connection->host, "%s", (const char *)packet.payload);
    consume(connection);
    if (packet.kind == VB_PACKET_RING_GRANT) {
        connection->out.ring = packet.header.context;
        connection->out.key = (uint32_t)packet.header.label;
        connection->out.position = 0;
    } else if (packet.kind == VB_PACKET_RING_RECALL) {
        vb_owe(connection, VB_CHORE_RETURN);
    } else if (packet.kind == VB_PACKET_RING_RETURN) {
        vb_ring_detach(connection);
    }
}

static unsigned deliver_burst(struct vb_connection *connection)
{
    unsigned count = 0;

    for (const struct vb_record *record; count < BURST && (record = next_record(connection)); count++) {
        struct vb_packet packet = packet_of(record);

        if (vb_unlikely(packet.kind >= VB_PACKET_KINDS)) {
            obey(connection, packet);
        } else {
            vb_verbs.sink->deliver(&connection->endpoint, &packet);
            consume(connection);
        }
    }
    return count;
}

/* Each connection that was readable at the start gets one turn. */
static unsigned deliver_announced(void)
{
    const struct vb_link *last = vb_verbs.readable.last;
    unsigned count = 0;

    for (struct vb_link *link = NULL; link != last;) {
        link = vb_list_pop(&vb_verbs.readable);
        struct vb_connection *connection = vb_container_of(link, struct vb_connection, in.link);
        struct vb_inbound *in = &connection->in;

        count += deliver_burst(connection);
        in->listed = in->announced > 0 || !vb_list_is_empty(&in->receipts);
        if (in->listed)
            vb_list_append(&vb_verbs.readable, link);
    }
    return count;
}

unsigned vb_deliver_packets(void)
{
    unsigned count = deliver_announced();

    if (vb_verbs.polled)
        for (unsigned i = 0; i < vb_verbs.ring_holder_count; i++)
            if (is_marked(&ring_head(&vb_verbs.ring_holders[i]->in)->mark))
                count += deliver_burst(vb_verbs.ring_holders[i]);
    return count;
}

bool vb_has_packet(struct vb_connection *connection)
{
    return next_record(connection) != NULL;
}

/* A polled ring needs no completions. Waiting is the time to retire sends, though, not the next send. */
bool vb_verbs_peek(struct vb_endpoint *endpoint, struct vb_packet *packet)
{
    struct vb_connection *connection = vb_connection_of(endpoint);

    if (vb_unlikely(!connection->adopted))
        return false;
    const struct vb_record *record = next_record(connection);
    if (!record) {
        if (vb_verbs.polled && connection->in.lines &&
            vb_lane_outstanding(connection->lanes) == connection->lanes->unsignalled)
            return false;
        if (!vb_harvest() || !(record = next_record(connection)))
            return false;
    }
    *packet = packet_of(record);
    return record->kind < VB_PACKET_KINDS;
}

void vb_verbs_consume(struct vb_endpoint *endpoint)
{
    consume(vb_connection_of(endpoint));
}
