/* Our own simulator: messages are events. Each rank has one CPU, and the messages of a node take turns on
 * its link, in each direction. It uses nothing of the cost model that chooses algorithms. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/message.h"
#include "cluster.h"
#include "events.h"

/* Times are nanoseconds. These are assumptions about a cluster with 100 Gb/s InfiniBand, not measurements. */
static const struct path {
    double latency, overhead;
    size_t eager_limit;
} in_node = {150, 30, 64 * (size_t)VB_KIB}, between_nodes = {900, 100, 16 * (size_t)VB_KIB};

static const double copy_per_byte = 0.08, reduce_per_byte = 0.02, link_per_byte = 0.08, link_per_message = 10;
static const size_t first_fragment =
    16 * (size_t)VB_KIB; /* in a node, the copy out can start after this much */

/* An HCA serves its QPs in turn, a packet at a time, so long messages share the link and all end late. To
 * save events, a turn here is longer if the message would need many. */
enum { PACKET = 4 * VB_KIB, TURNS_MAX = 8 };

struct message {
    struct message *next; /* among the unmatched of its receiver, or the unused */
    int sender, receiver;
    uint32_t tag;
    size_t length;
    int turns_out, turns_in; /* taken on the sender's link, and on the receiver's */
    bool has_send, has_receive, has_arrived, reduces;
    double offered; /* when the receiver can know of it */
    double whole;   /* when its last byte is there */
};

enum happening { CLEARED, LEAVES, ENTERS, ARRIVES, SENT, RECEIVED };

struct event {
    double time;
    struct message *message;
    int rank;
    enum happening what;
};

struct rank {
    struct vb_plan plan;
    struct vb_plan_cursor cursor;
    double busy_until, deferred_work;
    int pending;
    struct {
        struct message *first, **end;
    } unmatched[2]; /* of the messages to this rank: the receives, and the sends */
};

struct cluster {
    int width; /* ranks on a node */
    struct rank *ranks;
    double *out_until, *in_until; /* by node */
    struct event *heap;
    size_t events, capacity;
    struct message *unused;
    struct slab *slabs;
};

struct slab {
    struct slab *next;
    struct message messages[1024];
};

static void *allocate(size_t count, size_t size)
{
    return vb_allocate_or_die(count * size + 1, "the simulation");
}

static void schedule(struct cluster *cluster, struct event event)
{
    size_t at = cluster->events++;

    if (at == cluster->capacity) {
        struct event *heap = allocate(cluster->capacity *= 2, sizeof *heap);

        memcpy(heap, cluster->heap, at * sizeof *heap);
        free(cluster->heap);
        cluster->heap = heap;
    }
    for (; at > 0 && cluster->heap[(at - 1) / 2].time > event.time; at = (at - 1) / 2)
        cluster->heap[at] = cluster->heap[(at - 1) / 2];
    cluster->heap[at] = event;
}

static struct event take_earliest(struct cluster *cluster)
{
    struct event *heap = cluster->heap, earliest = heap[0], last = heap[--cluster->events];
    size_t at = 0;

    for (size_t child; (child = 2 * at + 1) < cluster->events; at = child) {
        child += child + 1 < cluster->events && heap[child + 1].time < heap[child].time;
        if (heap[child].time >= last.time)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return earliest;
}

static const struct path *path_of(const struct cluster *cluster, const struct message *message)
{
    return (message->sender / cluster->width) == (message->receiver / cluster->width) ? &in_node
                                                                                      : &between_nodes;
}

static bool is_eager(const struct cluster *cluster, const struct message *message)
{
    return message->length <= path_of(cluster, message)->eager_limit;
}

/* Queues for a CPU or a link, and returns when it is done. */
static double occupy(double *busy_until, double now, double duration)
{
    return *busy_until = fmax(*busy_until, now) + duration;
}

static struct message *new_message(struct cluster *cluster)
{
    if (!cluster->unused) {
        struct slab *slab = allocate(1, sizeof *slab);

        slab->next = cluster->slabs;
        cluster->slabs = slab;
        for (size_t i = 0; i < vb_length_of(slab->messages); i++) {
            slab->messages[i].next = cluster->unused;
            cluster->unused = &slab->messages[i];
        }
    }
    struct message *message = cluster->unused;
    cluster->unused = message->next;
    return message;
}

/* The message that the other end has posted already, or else a new one. */
static struct message *match_or_create(struct cluster *cluster, int sender, int receiver,
                                       const struct vb_step *step)
{
    struct rank *owner = &cluster->ranks[receiver];
    bool sends = step->action == VB_STEP_SEND;

    for (struct message **link = &owner->unmatched[!sends].first, *it; (it = *link); link = &it->next) {
        if (it->sender != sender || it->tag != step->tag)
            continue;
        if (!(*link = it->next))
            owner->unmatched[!sends].end = link;
        return it;
    }
    struct message *message = *owner->unmatched[sends].end = new_message(cluster);
    *message = (struct message){NULL, sender, receiver, step->tag, .length = step->length};
    owner->unmatched[sends].end = &message->next;
    return message;
}

/* The sender's part, once the data may flow. Further readers of a shm broadcast cost the sender nothing. */
static double transmit(struct cluster *cluster, struct message *message, double now, bool is_in_shm_buffer)
{
    const struct path *path = path_of(cluster, message);
    double copying =
        path == &in_node || is_eager(cluster, message) ? (double)message->length * copy_per_byte : 0;
    double end = occupy(&cluster->ranks[message->sender].busy_until, now,
                        is_in_shm_buffer ? 0 : path->overhead + copying);

    if (path == &between_nodes) {
        schedule(cluster, (struct event){end, message, .what = LEAVES});
    } else {
        double rest = (double)(message->length - vb_min(message->length, first_fragment)) * copy_per_byte;

        message->whole = end + path->latency;
        schedule(cluster, (struct event){message->whole - rest, message, .what = ARRIVES});
    }
    return end;
}

static void absorb(struct cluster *cluster, struct message *message, double now)
{
    const struct path *path = path_of(cluster, message);
    bool copies = path == &in_node || is_eager(cluster, message) || message->reduces;
    double work = (double)message->length * (copies * copy_per_byte + message->reduces * reduce_per_byte);
    double end = occupy(&cluster->ranks[message->receiver].busy_until, now, path->overhead + work);

    schedule(cluster, (struct event){fmax(end, message->whole), NULL, message->receiver, RECEIVED});
    message->next = cluster->unused;
    cluster->unused = message;
}

static void clear_if_both_posted(struct cluster *cluster, struct message *message, double now)
{
    if (message->has_send && message->has_receive && !is_eager(cluster, message))
        schedule(cluster, (struct event){fmax(now, message->offered) + path_of(cluster, message)->latency,
                                         message, .what = CLEARED});
}

static void post_send(struct cluster *cluster, int rank, const struct vb_step *step, double now)
{
    struct message *message = match_or_create(cluster, rank, step->peer, step);

    message->has_send = true;
    message->offered = now + path_of(cluster, message)->latency;
    if (is_eager(cluster, message))
        transmit(cluster, message, now,
                 step->provider && !step->reader_count && step->length <= VB_SHM_BCAST_MAX);
    else
        cluster->ranks[rank].pending++;
    clear_if_both_posted(cluster, message, now);
}

static void post_receive(struct cluster *cluster, int rank, const struct vb_step *step, double now)
{
    struct message *message = match_or_create(cluster, step->peer, rank, step);

    message->has_receive = true;
    message->reduces = step->action == VB_STEP_COMBINE && !step->deferred;
    cluster->ranks[rank].pending++;
    clear_if_both_posted(cluster, message, now);
    if (message->has_arrived)
        absorb(cluster, message, now);
}

static void start_step(struct cluster *cluster, int rank, const struct vb_step *step, double now)
{
    struct rank *it = &cluster->ranks[rank];
    bool reduces = step->action == VB_STEP_COMBINE || step->action == VB_STEP_REDUCE;
    double work = (double)step->length * (copy_per_byte + reduces * reduce_per_byte);

    if (step->action == VB_STEP_SEND)
        post_send(cluster, rank, step, now);
    else if (vb_step_is_transfer(step))
        post_receive(cluster, rank, step, now);
    if (step->deferred)
        it->deferred_work += work;
    else if (!vb_step_is_transfer(step))
        occupy(&it->busy_until, now, work);
}

/* A round that waits for nothing still ends with an event, so that the next round starts in time order. */
static void start_round(struct cluster *cluster, int rank, double now)
{
    struct rank *it = &cluster->ranks[rank];
    const struct vb_step *step;
    struct vb_step storage;

    now = occupy(&it->busy_until, now, it->deferred_work);
    it->deferred_work = 0;
    if (vb_plan_has_ended(&it->cursor, &it->plan))
        return;
    do {
        step = vb_plan_next_step(&it->cursor, &it->plan, &storage);
        if (step->action != VB_STEP_NOTHING)
            start_step(cluster, rank, step, now);
    } while (!step->ends_round);
    if (it->pending == 0) {
        it->pending = 1;
        schedule(cluster, (struct event){it->busy_until, NULL, rank, SENT});
    }
}

static void happen(struct cluster *cluster, struct event event)
{
    struct message *message = event.message;

    if (event.what == SENT || event.what == RECEIVED) {
        if (--cluster->ranks[event.rank].pending == 0)
            start_round(cluster, event.rank, event.time);
        return;
    }
    int turns = vb_min_int(TURNS_MAX, (int64_t)(vb_max(message->length, 1) + PACKET - 1) / PACKET);
    double on_link = (link_per_message + (double)message->length * link_per_byte) / turns, end;
    if (event.what == CLEARED) {
        end = transmit(cluster, message, event.time, false);
        if (path_of(cluster, message) == &in_node)
            schedule(cluster, (struct event){end, NULL, message->sender, SENT});
    } else if (event.what == LEAVES) {
        end = occupy(&cluster->out_until[message->sender / cluster->width], event.time, on_link);
        schedule(cluster, (struct event){end - on_link + between_nodes.latency, message, .what = ENTERS});
        if (++message->turns_out < turns)
            schedule(cluster, (struct event){end, message, .what = LEAVES});
        else if (!is_eager(cluster, message))
            schedule(cluster, (struct event){end, NULL, message->sender, SENT});
    } else if (event.what == ENTERS) {
        message->whole = occupy(&cluster->in_until[message->receiver / cluster->width], event.time, on_link);
        if (++message->turns_in == turns)
            schedule(cluster, (struct event){message->whole, message, .what = ARRIVES});
    } else {
        message->has_arrived = true;
        if (message->has_receive)
            absorb(cluster, message, event.time);
    }
}

void configure_simulator(int count, char **arguments)
{
    if (count > 1)
        vb_fatal("%s takes no arguments: it reads its cases from standard input", arguments[0]);
}

double simulate(struct vb_rank_map *rank_map, const struct vb_coll_arguments *arguments,
                const struct vb_choice *choice, double limit)
{
    struct cluster cluster = {rank_map->max_ranks_per_node,
                              allocate((size_t)rank_map->size, sizeof(struct rank)),
                              allocate((size_t)rank_map->nodes, sizeof(double)),
                              allocate((size_t)rank_map->nodes, sizeof(double)),
                              allocate(1024, sizeof(struct event)),
                              .capacity = 1024};
    double end = 0;

    for (int rank = 0; rank < rank_map->size; rank++) {
        struct rank *it = &cluster.ranks[rank];

        it->plan = plan_of_rank(rank_map, rank, arguments, choice);
        for (int i = 0; i < 2; i++)
            it->unmatched[i].end = &it->unmatched[i].first;
    }
    for (int rank = 0; rank < rank_map->size; rank++)
        start_round(&cluster, rank, 0);
    while (cluster.events && cluster.heap[0].time < limit)
        happen(&cluster, take_earliest(&cluster));
    for (int rank = 0; rank < rank_map->size; rank++) {
        if (cluster.ranks[rank].pending && !cluster.events)
            vb_fatal("rank %d is deadlocked in %s", rank, choice->algorithm->name);
        end = fmax(end, cluster.ranks[rank].busy_until);
        free(cluster.ranks[rank].plan.steps);
    }
    for (struct slab *next; cluster.slabs; cluster.slabs = next) {
        next = cluster.slabs->next;
        free(cluster.slabs);
    }
    free(cluster.ranks);
    free(cluster.out_until);
    free(cluster.in_until);
    free(cluster.heap);
    return cluster.events ? limit : fmin(end, limit);
}
