/* Carries out a served window's requests in the order of their arrival. A packet's handler may not wait, so
 * while an origin owns the HCA lock they are kept in a queue. */
#include "mpi/one_sided/served/serve.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/message.h"
#include "mpi/one_sided/failure.h"
#include "mpi/one_sided/served/hca_lock.h"

struct request {
    struct vb_link link;
    int origin;
    enum vb_win_packet_type type;
    uint32_t number, length;
    uint64_t payload[];
};

struct vb_win_server {
    struct vb_hca_lock lock;
    _Alignas(VB_CACHE_LINE) struct vb_win *win;
    struct vb_region region; /* of `lock` */
    bool registered;
    uint64_t blocker; /* the owner that the CPU found when it asked for the lock; 0 once that one has gone */
    bool keeps_lock;  /* for good, because `owner` holds a token that nobody can clear */
    struct vb_list deferred, lock_queue; /* of struct request */
    struct vb_task retry;
};

/* Only the owner of that moment matters: a later one finds the version odd, and gives way. So a stream of
 * attempts cannot starve the CPU. */
static bool try_enter(struct vb_win_server *server)
{
    struct vb_hca_lock *lock = &server->lock;
    uint64_t version = atomic_load_explicit(&lock->state.version, memory_order_relaxed);

    if (!server->registered)
        return true;
    if (version % 2 == 0) {
        atomic_store(&lock->state.version, version + 1);
        server->blocker = atomic_load(&lock->owner);
    } else if (server->blocker && atomic_load(&lock->owner) != server->blocker) {
        server->blocker = 0;
    }
    return !server->blocker;
}

/* The CPU keeps the lock while any request waits, so that no origin can pass the queue. */
static void leave(struct vb_win_server *server)
{
    _Atomic uint64_t *version = &server->lock.state.version;

    if (server->registered && !server->keeps_lock && vb_list_is_empty(&server->deferred) &&
        vb_list_is_empty(&server->lock_queue))
        atomic_store_explicit(version, atomic_load_explicit(version, memory_order_relaxed) + 1,
                              memory_order_release);
}

static void append_request(struct vb_list *list, int origin, enum vb_win_packet_type type, uint32_t number,
                           const void *payload, size_t length)
{
    struct request *request = vb_allocate_or_die(sizeof *request + length, "a window's request");

    *request = (struct request){.origin = origin, .type = type, .number = number, .length = (uint32_t)length};
    vb_copy(request->payload, payload, length);
    vb_list_append(list, &request->link);
}

static void grant_waiting(struct vb_win_server *server)
{
    int64_t *holders = &server->lock.state.holders;

    vb_list_for_each (link, &server->lock_queue) {
        struct request *request = (struct request *)link;
        bool exclusive = request->type == VB_WIN_PACKET_LOCK_EXCLUSIVE;

        if (*holders < 0 || (*holders > 0 && exclusive))
            return;
        *holders = exclusive ? -1 : *holders + 1;
        vb_list_remove(&server->lock_queue, link);
        vb_win_send_with_info(server->win, request->origin, VB_WIN_PACKET_GRANT);
        free(request);
    }
}

/* Not inlined, so that only batches pay for its stack frame. */
static VB_NOINLINE void apply_batch(struct vb_win *win, int origin, uint32_t number, const void *records,
                                    size_t size)
{
    char results[VB_RMA_RECORDS_MAX];
    size_t fetched = vb_rma_apply(vb_win_peer(win, origin), &win->region, records, size, results);

    vb_win_send_numbered(win, origin, VB_WIN_PACKET_APPLIED, number, results, fetched);
}

static void carry_out(struct vb_win_server *server, int origin, enum vb_win_packet_type type, uint32_t number,
                      const void *payload, size_t length)
{
    int64_t *holders = &server->lock.state.holders;

    if (type == VB_WIN_PACKET_BATCH) {
        apply_batch(server->win, origin, number, payload, length);
        return;
    }
    if (type == VB_WIN_PACKET_UNLOCK)
        *holders = *holders < 0 ? 0 : *holders - 1;
    else
        append_request(&server->lock_queue, origin, type, 0, NULL, 0);
    grant_waiting(server);
}

static bool try_enter_and_catch_up(struct vb_win_server *server)
{
    if (!try_enter(server))
        return false;
    for (struct request *next; (next = (struct request *)vb_list_pop(&server->deferred)); free(next))
        carry_out(server, next->origin, next->type, next->number, next->payload, next->length);
    return true;
}

/* The owner sends a packet after its release, but perhaps only when it next polls. */
static bool retry(struct vb_task *task)
{
    struct vb_win_server *server = vb_container_of(task, struct vb_win_server, retry);

    if (vb_list_is_empty(&server->deferred) || server->win->error)
        return false;
    bool entered = try_enter_and_catch_up(server);
    if (entered)
        leave(server);
    else
        vb_task_schedule(server->win->worker, task);
    return entered;
}

/* A rank that owns the lock for an exclusive epoch waits for the reply to its batch, and meanwhile makes no
 * update by its HCA. */
void vb_serve_on_request(struct vb_win *win, int origin, enum vb_win_packet_type type, uint32_t number,
                         const void *payload, size_t length)
{
    struct vb_win_server *server = win->server;

    if (try_enter_and_catch_up(server) ||
        (type == VB_WIN_PACKET_BATCH && vb_hca_token_is_exclusive_of(server->blocker, origin))) {
        carry_out(server, origin, type, number, payload, length);
        leave(server);
    } else {
        append_request(&server->deferred, origin, type, number, payload, length);
        vb_task_schedule(win->worker, &server->retry);
        win->worker->counters.rma_deferred++;
    }
}

/* The CPU must not clear an abandoned token itself: an HCA whose compare-and-swap fails may write back the
 * value that it found. */
void vb_serve_on_released(struct vb_win *win, uint64_t abandoned_token)
{
    struct vb_win_server *server = win->server;

    if (abandoned_token && atomic_load(&server->lock.owner) == abandoned_token) {
        try_enter(server);
        server->blocker = 0;
        server->keeps_lock = true;
    }
    retry(&server->retry);
}

vb_status vb_serve_enter(struct vb_win *win)
{
    vb_status status = vb_wait_until(vb_for_window(win), !win->error && try_enter_and_catch_up(win->server));

    return status == VB_OK ? VB_OK : vb_win_fail(win, status);
}

void vb_serve_leave(struct vb_win *win)
{
    leave(win->server);
}

/* It has a page of its own, since some kernels keep registered pages from a forked child. */
vb_status vb_serve_open(struct vb_win *win, struct vb_rkey *key)
{
    size_t page = (size_t)getpagesize();
    struct vb_win_server *server = win->server = aligned_alloc(page, page);

    if (!server)
        return vb_fail_no_memory("a window");
    *server = (struct vb_win_server){.win = win, .retry = {.suits_background = true, .run = retry}};
    server->registered = win->worker->hca && win->size > 1 && vb_settings.rma_hca_lock;
    if (server->registered)
        vb_region_register(win->worker, &server->region, &server->lock, sizeof server->lock,
                           VB_WIN_ACCESS | VB_ACCESS_REMOTE_ATOMIC);
    *key = server->region.key;
    return VB_OK;
}

/* An UNLOCK may still be deferred, since nobody waits for one. */
void vb_serve_close(struct vb_win *win)
{
    struct vb_win_server *server = win->server;

    if (!server)
        return;
    vb_task_cancel(win->worker, &server->retry);
    if (server->registered)
        vb_region_deregister(&server->region);
    for (struct vb_link *link;
         (link = vb_list_pop(&server->deferred)) || (link = vb_list_pop(&server->lock_queue));)
        free(link);
    free(server);
}
