/* Numbers, keeps and repeats the messages of a fault-tolerant tree. */
#include "mpirun/tree/numbering.h"

#include "base/list.h"
#include "mpirun/tree/children.h"

#include <stdlib.h>

enum { MUCH_TRAFFIC = VB_MIB };

struct kept_message {
    struct vb_link link;
    uint32_t number, broadcasts_before;
    struct vb_writer envelope;
};

/* The messages to and from one peer. */
struct channel {
    uint32_t sent, received;
    struct vb_list kept;
    uint32_t broadcasts_acknowledged;
    bool has_begun; /* mpirun has sent this daemon a message of its own */
    bool is_closed;
};

void (*numbering_on_much_traffic)(void);

static struct channel **channels; /* by peer */
static size_t channel_count;
static struct channel broadcasts;

static struct channel *channel_of(uint32_t peer)
{
    for (; channel_count <= peer; channel_count++) {
        channels = grow(channels, channel_count, sizeof(struct channel *));
        channels[channel_count] = allocate(1, sizeof **channels);
    }
    return channels[peer];
}

/* The numbers wrap round. */
static bool precedes(uint32_t number, uint32_t other)
{
    return (int32_t)(number - other) < 0;
}

static struct kept_message *kept_of(struct vb_link *link)
{
    return vb_container_of(link, struct kept_message, link);
}

static void count_traffic(size_t bytes)
{
    static size_t traffic;

    if ((traffic += bytes) < MUCH_TRAFFIC || !numbering_on_much_traffic)
        return;
    traffic = 0;
    numbering_on_much_traffic();
}

/* Leases are asked for again and again, the modex repeats its own requests, and the tree is not repaired once
 * it has been told to finish. */
bool numbering_applies(const struct tree_message *message)
{
    enum message_type type = message->type;

    return tree.is_fault_tolerant && message->to != tree.self && type != MESSAGE_RENEW_LEASE &&
           type != MESSAGE_LEASE && type != MESSAGE_FINISH && type != MESSAGE_DMODEX_REQUEST &&
           type != MESSAGE_DMODEX_REPLY;
}

static void transmit(const struct kept_message *kept, uint32_t to)
{
    tree_route(&(struct tree_message){MESSAGE_NUMBERED, tree.self, to,
                                      vb_reader_of(kept->envelope.bytes, kept->envelope.length)});
}

void numbering_send(const struct tree_message *message)
{
    struct channel *channel = message->to == EVERY_DAEMON ? &broadcasts : channel_of(message->to);

    if (channel->is_closed)
        return;
    if (!channel->has_begun && tree.self == HEAD) {
        channel->has_begun = true;
        channel->broadcasts_acknowledged = broadcasts.sent;
    }
    struct kept_message *kept = allocate(1, sizeof *kept);
    kept->number = channel->sent++;
    kept->broadcasts_before = broadcasts.sent;
    vb_write_number(&kept->envelope, channel == &broadcasts);
    vb_write_number(&kept->envelope, kept->number);
    vb_write_number(&kept->envelope, kept->broadcasts_before);
    vb_write_number(&kept->envelope, message->type);
    vb_write_raw(&kept->envelope, message->body.next, message->body.left);
    vb_list_append(&channel->kept, &kept->link);
    transmit(kept, message->to);
    count_traffic(kept->envelope.length);
}

bool numbering_receive(struct tree_message *envelope)
{
    struct tree_message message = *envelope;
    bool is_broadcast = vb_read_number(&message.body);
    uint32_t number = vb_read_number(&message.body), broadcasts_before = vb_read_number(&message.body);

    message.type = vb_read_below(&message.body, MESSAGE_TYPES);
    if (message.body.failed || message.from > channel_count || message.type == MESSAGE_SETUP)
        return false;
    struct channel *channel = channel_of(message.from);
    if (tree.self != HEAD && !channel->has_begun && !is_broadcast && number == 0) {
        channel->has_begun = true;
        broadcasts.received = broadcasts_before;
    }
    uint32_t *received = is_broadcast ? &broadcasts.received : &channel->received;
    if (channel->is_closed || number != *received ||
        (is_broadcast ? !channel->has_begun : precedes(broadcasts.received, broadcasts_before)))
        return true;
    ++*received;
    count_traffic(message.body.left);
    return tree_deliver(&message);
}

struct acknowledgement numbering_acknowledge(uint32_t peer)
{
    return (struct acknowledgement){channel_of(peer)->received, broadcasts.received};
}

static void free_before(struct channel *channel, uint32_t number)
{
    while (channel->kept.first && precedes(kept_of(channel->kept.first)->number, number)) {
        struct kept_message *kept = kept_of(vb_list_pop(&channel->kept));

        free(kept->envelope.bytes);
        free(kept);
    }
}

/* A daemon that has had no message of its own does not count broadcasts yet. */
void numbering_take_acknowledgement(uint32_t peer, struct acknowledgement acknowledgement)
{
    struct channel *channel = channel_of(peer);

    free_before(channel, acknowledgement.messages);
    if (acknowledgement.messages != 0 &&
        precedes(channel->broadcasts_acknowledged, acknowledgement.broadcasts))
        channel->broadcasts_acknowledged = acknowledgement.broadcasts;
}

void numbering_trim_broadcasts(void)
{
    uint32_t needed = broadcasts.sent;

    for (size_t peer = 0; peer < channel_count; peer++)
        if (channels[peer]->has_begun && precedes(channels[peer]->broadcasts_acknowledged, needed))
            needed = channels[peer]->broadcasts_acknowledged;
    free_before(&broadcasts, needed);
}

/* Sends those from `link` on that precede `end`, and returns the next. */
static struct vb_link *resend_broadcasts(uint32_t peer, struct vb_link *link, uint32_t end)
{
    const struct channel *channel = channel_of(peer);

    for (; channel->has_begun && link && precedes(kept_of(link)->number, end); link = link->next)
        if (!precedes(kept_of(link)->number, channel->broadcasts_acknowledged))
            transmit(kept_of(link), peer);
    return link;
}

void numbering_resend(uint32_t peer)
{
    struct vb_link *broadcast = broadcasts.kept.first;

    vb_list_for_each (link, &channel_of(peer)->kept) {
        broadcast = resend_broadcasts(peer, broadcast, kept_of(link)->broadcasts_before);
        transmit(kept_of(link), peer);
    }
    resend_broadcasts(peer, broadcast, broadcasts.sent);
}

void numbering_open(uint32_t node)
{
    struct channel *channel = channel_of(node);

    free_before(channel, channel->sent);
    *channel = (struct channel){0};
}

void numbering_close(uint32_t node)
{
    numbering_open(node);
    channel_of(node)->is_closed = true;
}
