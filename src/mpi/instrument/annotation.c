/* Carries an annotation from its arrival to the end of its message's receive. It is kept under its peer until
 * the next message from there, then under that message while it is unexpected, and then under the receive. */
#include "mpi/instrument/annotation.h"

#include <search.h>
#include <stdlib.h>

#include "base/message.h"
#include "mpi/instrument/label.h"

enum { RANK_SHIFT = 36 };

struct key {
    const void *subject; /* a peer, a message, or a receive's buffer */
    const void *type;    /* of that buffer */
    uint64_t label;      /* the source and the tag that the receive has matched */
};

struct kept {
    struct key key;
    struct kept *newer, *newest; /* of those under an equal key; only the oldest is in the tree */
    struct vb_header envelope;
    struct vb_annotation annotation;
};

struct packet {
    struct vb_annotation annotation;
    char module[VB_PAYLOAD_MIN - sizeof(struct vb_annotation)];
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *tree;

static int compare(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct key));
}

static void keep(struct kept *kept, struct key key)
{
    kept->key = key;
    kept->newer = NULL;
    kept->newest = kept;
    pthread_mutex_lock(&mutex);
    struct kept **oldest = tsearch(kept, &tree, compare);

    if (!oldest)
        vb_fatal("out of memory for the annotation of a message");
    if (*oldest != kept)
        (*oldest)->newest = (*oldest)->newest->newer = kept;
    pthread_mutex_unlock(&mutex);
}

/* The oldest under this key, or NULL. */
static struct kept *take(struct key key)
{
    pthread_mutex_lock(&mutex);
    struct kept **oldest = tfind(&key, &tree, compare), *taken = oldest ? *oldest : NULL;

    if (taken && taken->newer) {
        *oldest = taken->newer;
        taken->newer->newest = taken->newest;
    } else if (taken) {
        tdelete(&key, &tree, compare);
    }
    pthread_mutex_unlock(&mutex);
    return taken;
}

uint64_t vb_annotation_next_id(void)
{
    static _Atomic uint64_t count;

    return (uint64_t)vb_runtime.job.self.rank << RANK_SHIFT | ++count % (UINT64_C(1) << RANK_SHIFT);
}

void vb_annotation_send(const struct vb_comm *comm, int dest, int tag, const struct vb_annotation *annotation)
{
    struct packet packet;
    const char *module = annotation->site.module ? annotation->site.module : "";
    size_t length = strnlen(module, sizeof packet.module - 1);

    packet.annotation = *annotation;
    *(char *)mempcpy(packet.module, module, length) = '\0';
    vb_packet_post(vb_group_peer_on(comm->worker, comm->peers, dest),
                   vb_envelope(comm->team.context, comm->rank, tag), VB_PACKET_ANNOTATION, &packet,
                   offsetof(struct packet, module) + length + 1);
}

/* One that is still kept under the peer belongs to a send that has failed or been cancelled. */
static void on_annotation(struct vb_peer *peer, const struct vb_packet *received)
{
    const struct packet *packet = received->payload;
    struct kept *kept = take((struct key){.subject = peer});

    if (!kept)
        kept = vb_allocate_or_die(sizeof *kept, "the annotation of a message");
    kept->envelope = received->header;
    kept->annotation = packet->annotation;
    kept->annotation.site.module = *packet->module ? vb_intern(packet->module) : "";
    keep(kept, (struct key){.subject = peer});
}

static struct key key_of_receive(const struct vb_buffer *buffer, uint64_t label)
{
    return (struct key){buffer->base, buffer->type, label};
}

static void on_match(struct kept *kept, struct vb_peer *peer, const struct vb_transfer *transfer)
{
    if (kept->annotation.wants_match)
        vb_packet_post(peer, (struct vb_header){kept->annotation.id, 0}, VB_PACKET_MATCHED, NULL, 0);
    struct kept *discarded = take((struct key){.subject = transfer, .type = transfer});

    if (discarded)
        free(kept);
    else
        keep(kept, key_of_receive(&transfer->buffer, kept->envelope.label));
    free(discarded);
}

static void on_envelope(struct vb_peer *peer, const struct vb_packet *packet)
{
    struct vb_transfer *transfer = vb_match_arrival(peer, packet);
    struct key message = {.subject = transfer ? NULL : peer->worker->matching.unexpected.entries.last};
    struct kept *kept = take((struct key){.subject = peer});

    if (!transfer)
        free(take(message)); /* of a cancelled message that had the same address */
    if (!kept || !vb_header_equal(kept->envelope, packet->header))
        free(kept);
    else if (transfer)
        on_match(kept, peer, transfer);
    else
        keep(kept, message);
    if (transfer)
        vb_transfer_begin_receive(transfer, peer, packet);
}

static void on_unexpected_match(struct vb_unexpected *message, struct vb_transfer *transfer)
{
    struct kept *kept = take((struct key){.subject = message});

    if (!kept)
        return;
    kept->annotation.was_unexpected = true;
    on_match(kept, message->peer, transfer);
}

void vb_annotations_prepare(struct vb_worker *worker)
{
    vb_packet_set_handler(worker, VB_PACKET_ANNOTATION, on_annotation);
}

void vb_annotations_attach(struct vb_worker *worker)
{
    vb_packet_set_handler(worker, VB_PACKET_EAGER + VB_TRAFFIC_P2P, on_envelope);
    vb_packet_set_handler(worker, VB_PACKET_EAGER_FIRST + VB_TRAFFIC_P2P, on_envelope);
    vb_packet_set_handler(worker, VB_PACKET_RTS + VB_TRAFFIC_P2P, on_envelope);
    worker->on_unexpected_match = on_unexpected_match;
}

static bool copy_and_free(struct kept *kept, struct vb_annotation *annotation)
{
    if (!kept)
        return false;
    *annotation = kept->annotation;
    free(kept);
    return true;
}

bool vb_annotation_take(const struct vb_buffer *buffer, const MPI_Status *status,
                        struct vb_annotation *annotation)
{
    uint64_t label = vb_envelope(0, status->MPI_SOURCE, status->MPI_TAG).label;

    return copy_and_free(take(key_of_receive(buffer, label)), annotation);
}

/* One that has no message yet leaves a mark for on_match. */
void vb_annotation_discard(const struct vb_transfer *transfer)
{
    uint64_t label = vb_envelope(0, transfer->completion.source, transfer->completion.tag).label;

    if (transfer->state == VB_TRANSFER_POSTED)
        keep(vb_allocate_or_die(sizeof(struct kept), "the record of a receive"),
             (struct key){.subject = transfer, .type = transfer});
    else
        free(take(key_of_receive(&transfer->buffer, label)));
}

static int compare_but_for_label(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(struct key, label));
}

void vb_annotation_forget(const struct vb_buffer *buffer)
{
    struct key key = key_of_receive(buffer, 0);

    pthread_mutex_lock(&mutex);
    struct kept **found = tfind(&key, &tree, compare_but_for_label);
    if (found)
        key = (*found)->key;
    pthread_mutex_unlock(&mutex);
    free(take(key));
}

bool vb_annotation_take_unexpected(const struct vb_unexpected *message, struct vb_annotation *annotation)
{
    return copy_and_free(take((struct key){.subject = message}), annotation);
}
