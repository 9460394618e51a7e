/* Holds sends until their MATCHED packets come. */
#include "mpi/instrument/check/held_send.h"

#include <search.h>
#include <stdlib.h>

#include "mpi/instrument/check/check.h"
#include "mpi/instrument/check/deadlock.h"
#include "mpi/instrument/check/warning.h"

/* A receiver that polls, or waits outside MPI, is never seen to be blocked, and holds slow any program down.
 * So a site is held for this long in all, and is then left alone. */
enum { HOLD_MAX = VB_SECOND };

struct vb_held_send {
    uint64_t id;
    struct vb_site *site;
    int dest, tag;
    _Atomic bool is_matched;
    bool is_released;          /* it now belongs to the tree alone */
    struct vb_held_send *next; /* of the same call */
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *unmatched; /* by id */

static int compare(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint64_t));
}

static void on_matched(VB_UNUSED struct vb_peer *peer, const struct vb_packet *packet)
{
    pthread_mutex_lock(&mutex);
    struct vb_held_send **found = tfind(&packet->header.context, &unmatched, compare),
                        *send = found ? *found : NULL;
    bool is_released = send && send->is_released;

    if (send) {
        tdelete(send, &unmatched, compare);
        send->is_matched = true;
    }
    pthread_mutex_unlock(&mutex);
    vb_deadlock_note_progress();
    if (!is_released)
        return;
    vb_check_warn(
        vb_place_of(send->site),
        "had no receive yet at rank %d, for tag %d, when every rank was blocked. The "
        "program works only because such sends are buffered, and with longer messages would deadlock. Post "
        "receives first, or use MPI_Sendrecv",
        send->dest, send->tag);
    free(send);
}

void vb_held_sends_prepare(struct vb_worker *worker)
{
    vb_packet_set_handler(worker, VB_PACKET_MATCHED, on_matched);
}

static bool is_standard_send(enum vb_function function)
{
    return function == VB_MPI_SEND || function == VB_MPI_ISEND || function == VB_MPI_SEND_INIT ||
           function == VB_MPI_SENDRECV || function == VB_MPI_SENDRECV_REPLACE;
}

struct vb_held_send *vb_held_send_new(const struct vb_user_operation *operation, uint64_t id)
{
    if (!is_standard_send(operation->site->function) || operation->site->held_time >= HOLD_MAX ||
        !vb_deadlock_is_watched())
        return NULL;
    struct vb_held_send *send = vb_allocate_or_die(sizeof *send, "the record of a send");

    *send = (struct vb_held_send){id, operation->site, operation->dest, .tag = operation->tag};
    pthread_mutex_lock(&mutex);
    send->is_matched = !tsearch(send, &unmatched, compare);
    pthread_mutex_unlock(&mutex);
    return send;
}

static void let_go(struct vb_held_send *send, bool is_released)
{
    pthread_mutex_lock(&mutex);
    is_released = send->is_released = is_released && !send->is_matched;
    if (!is_released)
        tdelete(send, &unmatched, compare);
    pthread_mutex_unlock(&mutex);
    if (!is_released)
        free(send);
}

/* After a test, or a wait for any of several, the program would have gone on even if this send had not ended.
 */
void vb_held_send_end(struct vb_held_send *send, bool has_succeeded)
{
    struct vb_mpi_call *call = vb_caller.current;
    enum vb_function function = call->site->function;

    if (!has_succeeded || (call->request_count && function != VB_MPI_WAIT && function != VB_MPI_WAITALL)) {
        let_go(send, false);
        return;
    }
    send->next = call->held_sends;
    call->held_sends = send;
}

static void hold(struct vb_held_send *send, unsigned releases)
{
    struct vb_site *site = send->site;
    uint64_t start = vb_nanoseconds();

    vb_wait_until(vb_for_operations(vb_current_worker()),
                  send->is_matched || vb_deadlock_releases != releases || vb_check_follows_failure() ||
                      site->held_time + (vb_nanoseconds() - start) >= HOLD_MAX);
    if (!send->is_matched && vb_deadlock_releases != releases) /* once is enough to report it */
        site->held_time = HOLD_MAX;
    site->held_time += vb_nanoseconds() - start;
}

void vb_held_sends_await(struct vb_mpi_call *call, vb_status outcome)
{
    unsigned releases = vb_deadlock_releases;

    while (call->held_sends) {
        struct vb_held_send *send = call->held_sends;

        call->is_held = true;
        if (outcome == VB_OK)
            hold(send, releases);
        call->held_sends = send->next;
        let_go(send, vb_deadlock_releases != releases);
    }
}
