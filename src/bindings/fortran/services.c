/* The C library's side of services.h. */
#include "bindings/fortran/services.h"

#include "bindings/entry.h"
#include "core/request.h"

static const char *const CALL = "a Fortran call";

static void *find(enum vb_kind kind, int handle)
{
    return vb_find(kind, vb_handle_from_fortran(kind, handle));
}

struct verbena_shape verbena_fortran_shape(int comm)
{
    struct verbena_shape shape = {.rank = MPI_UNDEFINED};

    const struct vb_comm *found = find(VB_KIND_COMM, comm);
    if (found)
        shape = (struct verbena_shape){found->rank, found->peers->size, vb_count_sources(found),
                                       vb_count_destinations(found)};
    return shape;
}

int verbena_fortran_fail(const char *call, int class, const char *text)
{
    return vb_fail_named(call, NULL, vb_fail(class, "%s", text));
}

int verbena_fortran_section_type(const struct vb_section *section, MPI_Count count, bool split_pairs,
                                 int *type, const char **reason)
{
    vb_enter(CALL);
    struct vb_datatype *old = find(VB_KIND_DATATYPE, *type), *made = NULL;
    vb_status status = old && old->committed
                           ? vb_datatype_over_section(section, old, (size_t)count, split_pairs, &made)
                           : VB_OK;
    if (made)
        *type = vb_handle_to_fortran(VB_KIND_DATATYPE, vb_publish(VB_KIND_DATATYPE, made));
    *reason = vb_failure_text();
    vb_leave();
    return status;
}

/* To run the hooks, the request is given a type of its own, whose operations wrap those of its original type.
 */
struct hooked_type {
    struct vb_request_type type;
    const struct vb_request_type *original;
    const struct verbena_request_hooks *hooks;
    void *state;
    bool pending; /* started, and after_completion has not yet run */
};

static struct hooked_type *hooked_type_of(const struct vb_request *request)
{
    return vb_container_of(request->type, struct hooked_type, type);
}

static void run_after_completion(struct hooked_type *hooked)
{
    if (hooked->pending)
        hooked->hooks->after_completion(hooked->state);
    hooked->pending = false;
}

static vb_status start(struct vb_request *request)
{
    struct hooked_type *hooked = hooked_type_of(request);

    hooked->hooks->before_start(hooked->state);
    hooked->pending = true;
    return hooked->original->start(request);
}

static vb_status report(struct vb_request *request, MPI_Status *status)
{
    struct hooked_type *hooked = hooked_type_of(request);

    run_after_completion(hooked);
    if (hooked->original->report)
        return hooked->original->report(request, status);
    vb_status_fill(status, &request->completion);
    return request->completion.error;
}

static vb_status destroy(struct vb_request *request)
{
    struct hooked_type *hooked = hooked_type_of(request);

    run_after_completion(hooked);
    hooked->hooks->release(hooked->state);
    request->type = hooked->original;
    free(hooked);
    return request->type->destroy ? request->type->destroy(request) : VB_OK;
}

static vb_status attach_hooks(struct vb_request *request, const struct verbena_request_hooks *hooks,
                              void *state)
{
    bool is_complete =
        !request->type->start && request->completion.done && !vb_is_interrupted(&request->completion);
    struct hooked_type *hooked = is_complete ? NULL : malloc(sizeof *hooked);

    if (request->flags & VB_REQUEST_OBSERVED)
        vb_request_observer.uses_copies(request);
    if (!hooked) {
        if (request->active) {
            vb_wait(vb_request_worker(request), &request->completion); /* its outcome stays in the request */
            hooks->after_completion(state);
        }
        hooks->release(state);
        return request->type->start ? vb_fail_no_memory("a request on an array section") : VB_OK;
    }
    *hooked = (struct hooked_type){*request->type, request->type, hooks, state, request->active};
    hooked->type.start = request->type->start ? start : NULL;
    hooked->type.report = report;
    hooked->type.destroy = destroy;
    hooked->type.is_plain = false;
    request->type = &hooked->type;
    return VB_OK;
}

int verbena_fortran_attend(int request, const struct verbena_request_hooks *hooks, void *state)
{
    struct vb_request *found = find(VB_KIND_REQUEST, request);

    vb_lock_acquire(&vb_request_worker(found)->lock, CALL);
    vb_status status = attach_hooks(found, hooks, state);
    if (status != VB_OK)
        return vb_fail_call(NULL, status);
    vb_leave();
    return MPI_SUCCESS;
}

/* The settings are not known yet when the library is loaded, so the first call after MPI_Init clears this. */
bool verbena_fortran_wants_sites = true;

void verbena_fortran_note_site(const void *return_address)
{
    vb_caller.fortran_site = vb_instrumented ? return_address : NULL;
    if (!vb_instrumented && vb_runtime.users)
        verbena_fortran_wants_sites = false;
}
