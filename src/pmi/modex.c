/* One fetch brings a whole node's addresses to a whole node, and nobody waits for it.
 *
 * Each rank commits one value, a list of (rank, address). The list of a node's leader, its lowest rank, holds
 * all of the node's ranks. The first rank of another node to need one of them fetches that list, and the
 * client's thread adds it to the address file, where all the ranks of that node look.
 *
 * A rank may be late, or may never use MPI. So a leader commits what it has when its node has been silent
 * for VERBENA_MODEX_WAIT, and a rank is asked for its own list if its leader's lacks it or is overdue.
 *
 * In a job that outlives its ranks, a list is overdue at once if its leader has died, or a rank of this node
 * that may have been fetching it. A fetch that fails is made again, for as long as its rank is not known to
 * be dead. */
#include "pmi/modex.h"

#include "base/clock.h"
#include "base/counters.h"
#include "base/message.h"
#include "base/settings.h"
#include "pmi/address_file.h"
#include "pmi/address_list.h"
#include "pmi/deaths.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    RECHECK_INTERVAL = 100 * VB_MILLISECOND, /* how soon a caller acts on the passing of time */
    GATHER_INTERVAL = 200 * VB_MICROSECOND,
    FETCH_WINDOW = 16,
    ANSWERED = 1, /* in `asked_at`, in place of a time */
};

enum fetch_state { UNASKED, ASKED, FAILED, DEAD };

static struct {
    const struct vb_modex_server *server;
    struct vb_address_file file;
    uint32_t *leaders;                    /* by node */
    uint8_t *states;                      /* by rank: enum fetch_state, of this process's own fetches */
    struct vb_modex_fetch *_Atomic ended; /* pushed by the client's thread */
    struct vb_list fetches;               /* until they are finished; those under way at exit are dropped */
    uint64_t ended_count, last_started;
    unsigned in_window;
    const char *failure; /* of the latest fetch that has failed */
    uint64_t failed_at;  /* when that ended */
    uint32_t deaths_seen;
    uint64_t local_death_seen_at; /* the latest on this node */
} modex;

static vb_status start(const struct vb_job *job, int address_file)
{
    modex.states = vb_allocate_or_die(job->size, "the state of the modex");
    modex.leaders = vb_allocate_or_die(job->node_count * sizeof *modex.leaders, "the state of the modex");
    for (uint32_t rank = job->size; rank-- > 0;)
        modex.leaders[vb_pmi_node_of(rank)] = rank;
    return vb_address_file_open(&modex.file, address_file, job);
}

static int add_list(const void *list, size_t length)
{
    struct vb_reader reader = vb_reader_of(list, length);
    struct vb_modex_value address = {0};
    int error = 0;

    while (reader.left > 0 && !error) {
        uint32_t rank = vb_address_list_read(&reader, vb_pmi.job.size, &address);

        error =
            reader.failed ? EBADMSG : vb_address_file_add(&modex.file, rank, address.bytes, address.length);
    }
    return error;
}

static void end_fetch(struct vb_modex_fetch *fetch)
{
    uint32_t node = vb_pmi_node_of(fetch->rank);

    if (fetch->rank == modex.leaders[node] && node != vb_pmi.job.node) {
        atomic_store(&modex.file.header->asked_at[node], ANSWERED);
        if (!fetch->failure)
            atomic_store(&modex.file.header->last_arrival, vb_nanoseconds());
    }
    fetch->next = atomic_load(&modex.ended);
    while (!atomic_compare_exchange_weak(&modex.ended, &fetch->next, fetch)) {
    }
}

/* Runs on the client's thread, so that the node's other ranks get the addresses even while this one computes.
 */
void vb_modex_fetched(struct vb_modex_fetch *fetch, const void *list, size_t length)
{
    fetch->file_error = add_list(list, length);
    end_fetch(fetch);
}

/* Every rank publishes sooner or later, but servers time a query out after some seconds. Slurm's then answers
 * with a general error, so any failure that was slow to come is taken for that. */
void vb_modex_fetch_failed(struct vb_modex_fetch *fetch, const char *reason, bool timed_out)
{
    fetch->failure = reason;
    fetch->has_expired = timed_out || vb_nanoseconds() - fetch->started > VB_SECOND;
    end_fetch(fetch);
}

/* libpmix holds each list until its fetch is finished, and the heap that a burst of them took would stay
 * resident. So only a few are under way. Those that get no answer stop counting, or late ranks would hold
 * up the fetches for all others. */
static bool may_start_fetch(void)
{
    if (modex.in_window == FETCH_WINDOW && vb_nanoseconds() - modex.last_started > RECHECK_INTERVAL)
        modex.in_window = 0;
    return modex.in_window < FETCH_WINDOW;
}

static void fetch_list_of(uint32_t rank)
{
    bool may_repeat = modex.states[rank] == FAILED && vb_pmi.job.outlives_ranks &&
                      vb_nanoseconds() - modex.failed_at > RECHECK_INTERVAL;

    if (modex.states[rank] != UNASKED && !may_repeat)
        return;
    struct vb_modex_fetch *fetch = vb_allocate_or_die(modex.server->fetch_size, "a fetch of addresses");
    *fetch = (struct vb_modex_fetch){.rank = rank, .started = vb_nanoseconds()};
    vb_list_append(&modex.fetches, &fetch->link);
    modex.states[rank] = ASKED;
    modex.in_window++;
    modex.last_started = fetch->started;
    vb_counters.address_fetches++;
    modex.server->fetch(fetch);
}

static void finish(struct vb_modex_fetch *fetch)
{
    uint32_t rank = fetch->rank;

    if (fetch->file_error)
        vb_fatal("cannot add the address of rank %u to this node's file of addresses: %s", rank,
                 strerror(fetch->file_error));
    if (!fetch->failure) {
        if (modex.server->release)
            modex.server->release(fetch);
    } else if (modex.states[rank] != DEAD) {
        modex.states[rank] = fetch->has_expired ? UNASKED : FAILED;
        if (!fetch->has_expired) {
            modex.failure = fetch->failure;
            modex.failed_at = vb_nanoseconds();
        }
    }
    modex.ended_count++;
    modex.in_window -= modex.in_window > 0;
    vb_list_remove(&modex.fetches, &fetch->link);
    free(fetch);
}

static void finish_ended_fetches(void)
{
    struct vb_modex_fetch *next = atomic_load(&modex.ended) ? atomic_exchange(&modex.ended, NULL) : NULL;

    for (struct vb_modex_fetch *fetch; (fetch = next);) {
        next = fetch->next;
        finish(fetch);
    }
}

static void note_deaths(void)
{
    for (; modex.deaths_seen < vb_pmi_death_count(); modex.deaths_seen++) {
        struct vb_process dead = vb_pmi_death(modex.deaths_seen);

        if (dead.job != vb_pmi.job.self.job)
            continue;
        modex.states[dead.rank] = DEAD;
        if (vb_pmi_node_of(dead.rank) == vb_pmi.job.node)
            modex.local_death_seen_at = vb_nanoseconds();
    }
}

uint64_t vb_modex_poll(void)
{
    finish_ended_fetches();
    return atomic_load(&modex.file.header->additions) + modex.ended_count + vb_pmi_death_count() +
           vb_nanoseconds() / RECHECK_INTERVAL;
}

static uint64_t leader_wait(void)
{
    return (uint64_t)vb_settings.modex_wait * VB_MILLISECOND;
}

/* While other nodes' lists keep arriving, the process manager is only busy, and more fetches would not help.
 */
static bool is_overdue(uint32_t node, uint64_t asked_at)
{
    uint64_t last_arrival = atomic_load(&modex.file.header->last_arrival);

    if (node != vb_pmi.job.node &&
        (modex.states[modex.leaders[node]] == DEAD || (asked_at && asked_at < modex.local_death_seen_at)))
        return true;
    if (!asked_at)
        return false;
    return asked_at == ANSWERED || vb_nanoseconds() > vb_max(asked_at, last_arrival) + 2 * leader_wait();
}

/* The time is loaded before the address is looked for. Otherwise a list that arrived in between would seem
 * to lack it. The ranks of this node add their own addresses to a shared file, so no list is fetched for
 * them.
 */
vb_status vb_modex_try_get(uint32_t rank, struct vb_modex_value *value)
{
    uint32_t node = vb_pmi_node_of(rank);
    bool is_local = node == vb_pmi.job.node;
    _Atomic uint64_t *asked_at = &modex.file.header->asked_at[node];

    finish_ended_fetches();
    note_deaths();
    uint64_t asked = atomic_load(asked_at);
    vb_status status = vb_address_file_read(&modex.file, rank, value);
    if (status != VB_OK || value->length || modex.states[rank] == DEAD)
        return status;
    if (modex.states[rank] == FAILED && !vb_pmi.job.outlives_ranks)
        return vb_fail(VB_ERR_OTHER, "%s could not fetch the address of rank %u: %s", modex.server->name,
                       rank, modex.failure);
    if (!may_start_fetch())
        return VB_OK;
    if ((is_local && !modex.file.is_shared) || is_overdue(node, asked))
        fetch_list_of(rank);
    else if (!asked && atomic_compare_exchange_strong(asked_at, &asked, vb_nanoseconds()) && !is_local)
        fetch_list_of(modex.leaders[node]);
    return VB_OK;
}

/* Appends the addresses of the node's other ranks, for as long as they keep coming. */
static vb_status gather_node(const struct vb_job *job, struct vb_address_list *list)
{
    uint32_t *missing = vb_allocate_or_die(job->local_size * sizeof *missing, "the node's ranks"), count = 0;
    vb_status status = VB_OK;

    for (uint32_t rank = job->self.rank + 1; rank < job->size; rank++)
        if (vb_pmi_node_of(rank) == job->node)
            missing[count++] = rank;
    for (uint64_t last_arrival = vb_nanoseconds();;) {
        for (uint32_t i = count; status == VB_OK && i-- > 0;) {
            struct vb_modex_value value;

            if ((status = vb_modex_try_get(missing[i], &value)) != VB_OK ||
                (!value.length && modex.states[missing[i]] != DEAD))
                continue;
            if (value.length)
                vb_address_list_append(list, missing[i], value.bytes, value.length);
            missing[i] = missing[--count];
            last_arrival = vb_nanoseconds();
        }
        if (status != VB_OK || count == 0 || vb_nanoseconds() - last_arrival > leader_wait())
            break;
        nanosleep(&(struct timespec){.tv_nsec = GATHER_INTERVAL}, NULL);
    }
    free(missing);
    return status;
}

/* A rank may be a script that runs several programs in turn, so the file may hold an earlier address. */
static vb_status add_own_address(const void *data, size_t length)
{
    int error = vb_address_file_replace(&modex.file, vb_pmi.job.self.rank, data, length);

    return error ? vb_fail(VB_ERR_OTHER, "cannot add to this node's file of addresses: %s", strerror(error))
                 : VB_OK;
}

/* A server answers other nodes' fetches at a rank's first commit, so a leader cannot commit a second time. */
vb_status vb_modex_put(const struct vb_modex_server *server, int address_file, const void *data,
                       size_t length)
{
    const struct vb_job *job = &vb_pmi.job;
    struct vb_address_list list = {0};
    vb_status status = start(job, address_file);

    modex.server = server;
    vb_address_list_append(&list, job->self.rank, data, length);
    if (status == VB_OK)
        status = add_own_address(data, length);
    if (status == VB_OK && job->local_rank == 0 && job->node_count > 1)
        status = gather_node(job, &list);
    if (status == VB_OK)
        status = server->commit(&list.encoded);
    free(list.encoded.bytes);
    return status;
}
