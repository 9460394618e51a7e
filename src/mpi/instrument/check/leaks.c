/* Remembers the call that has last made each object of the pools, and looks at the end which are still live.
 */
#include "mpi/instrument/check/leaks.h"

#include <inttypes.h>
#include <stdlib.h>

#include "mpi/instrument/check/warning.h"
#include "mpi/instrument/tally.h"
#include "mpi/instrument/tree.h"

enum { REPORTED_MAX = 20 };

static const char *const nouns[VB_KIND_COUNT] = {
    [VB_KIND_REQUEST] = "request",  [VB_KIND_COMM] = "communicator", [VB_KIND_DATATYPE] = "datatype",
    [VB_KIND_FILE] = "file handle", [VB_KIND_GROUP] = "group",       [VB_KIND_OP] = "operator",
    [VB_KIND_WIN] = "window",
};

struct origin {
    uint32_t handle;
    const struct vb_site *site;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct origins {
    struct origin *by_index;
    size_t count;
} origins[VB_KIND_COUNT];

/* These give out an object that is the library's. */
static bool must_be_freed(enum vb_function function)
{
    return function != VB_MPI_COMM_GET_PARENT && function != VB_MPI_TYPE_CREATE_F90_REAL &&
           function != VB_MPI_TYPE_CREATE_F90_COMPLEX && function != VB_MPI_TYPE_CREATE_F90_INTEGER &&
           function != VB_MPI_TYPE_GET_VALUE_INDEX;
}

static void note(const struct vb_object *object, const struct vb_site *site)
{
    if (!object || vb_object_is_predefined(object) || !nouns[object->kind])
        return;
    struct origins *it = &origins[object->kind];
    size_t index = object->handle & VB_HANDLE_INDEX_MASK;

    pthread_mutex_lock(&mutex);
    if (index >= it->count) {
        struct origin *grown = vb_allocate_or_die(2 * (index + 1) * sizeof *grown, "the origins of objects");

        if (it->count)
            memcpy(grown, it->by_index, it->count * sizeof *grown);
        free(it->by_index);
        *it = (struct origins){grown, 2 * (index + 1)};
    }
    it->by_index[index] = (struct origin){object->handle & ~VB_HANDLE_WITHDRAWN, site};
    pthread_mutex_unlock(&mutex);
}

void vb_leaks_note_made(const struct vb_mpi_call *call)
{
    if (call->made_request)
        note((const struct vb_object *)*call->made_request, call->site);
    if (call->made_object)
        note(*call->made_object, must_be_freed(call->site->function) ? call->site : NULL);
}

/* The live object that has this index, if a call of the program's has made it. */
static const struct vb_object *live_object(enum vb_kind kind, size_t index)
{
    struct origin origin = origins[kind].by_index[index];

    return origin.site ? vb_object_find(kind, origin.handle) : NULL;
}

void vb_leaks_report_active_requests(void)
{
    for (size_t i = 0; i < origins[VB_KIND_REQUEST].count; i++) {
        const struct vb_request *request = (const struct vb_request *)live_object(VB_KIND_REQUEST, i);
        struct origin *origin = &origins[VB_KIND_REQUEST].by_index[i];

        if (!request || !request->active)
            continue;
        vb_check_warn(vb_place_of(origin->site),
                      "has made a request that no wait or test has completed before "
                      "MPI_Finalize. Until one does, its buffer is in use");
        origin->site = NULL;
    }
}

/* A table of the tally is a kind of object. */
static void add_leaks(struct vb_tally *tally, enum vb_kind kind)
{
    for (size_t i = 0; i < origins[kind].count; i++) {
        const struct vb_site *site = origins[kind].by_index[i].site;

        if (live_object(kind, i))
            vb_tally_add(tally, (struct vb_tally_row){kind, site->function, site->code.offset,
                                                      site->code.module, .count = 1});
    }
}

static void report(struct vb_tally *tally)
{
    for (size_t i = 0; i < tally->count; i++)
        vb_tally_row_name_site(&tally->rows[i]);
    vb_tally_combine(tally);
    for (const struct vb_tally_row *row = tally->rows; row < tally->rows + vb_min(tally->count, REPORTED_MAX);
         row++)
        vb_say("warning: %s at %s has made %" PRIu64 " %s%s never freed; rank %u is the lowest to have one",
               vb_function_name(row->detail), row->text, row->count, nouns[row->table],
               row->count > 1 ? "s in the job that were" : " that was", row->first_rank);
    if (tally->count > REPORTED_MAX)
        vb_say("warning: %zu more calls have made objects that were never freed",
               tally->count - REPORTED_MAX);
}

void vb_leaks_report(bool is_stopping)
{
    struct vb_tally tally = {0};

    for (enum vb_kind kind = VB_KIND_COMM; is_stopping && kind < VB_KIND_COUNT; kind++)
        add_leaks(&tally, kind);
    vb_tally_merge(&tally);
    if (vb_tree_is_root() && tally.count)
        report(&tally);
    free(tally.rows);
}
