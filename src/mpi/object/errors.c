/* Chooses and runs the error handler for a failed call. */
#include "mpi/object/errors.h"

#include <unistd.h>

#include "base/assert.h"
#include "base/message.h"
#include "base/settings.h"
#include "base/text.h"
#include "core/runtime.h"
#include "mpi/bodies.h"
#include "mpi/object/error_codes.h"
#include "mpi/object/lifetime.h"
#include "pmi/diagnostics.h"
#include "pmi/pmi.h"

struct vb_errhandler vb_errors_are_fatal, vb_errors_abort, vb_errors_return;
struct vb_errhandler_owner vb_null_file = {.errhandler = &vb_errors_return};

/* The handler that an error goes to, and the object that it is raised on, which may be NULL. Both are
 * referenced. */
struct error_target {
    struct vb_errhandler *handler;
    struct vb_object *object;
    enum vb_kind kind;
};

/* Set by vb_error_set_object, for this thread's next vb_raise. */
static _Thread_local struct error_target pending_target;

/* Set by vb_error_set_in_status, likewise. */
static _Thread_local vb_status error_in_status;

/* Before MPI 4.0, errors without an object went to MPI_COMM_WORLD's handler. Programs that have given
 * MPI_COMM_SELF no handler still expect that. */
static bool self_has_handler;

/* In the order of VERBENA_INITIAL_ERRHANDLER's words. */
static const struct {
    struct vb_errhandler *handler;
    MPI_Errhandler handle;
    const char *name;
} predefined[] = {
    {&vb_errors_are_fatal, MPI_ERRORS_ARE_FATAL, "mpi_errors_are_fatal"},
    {&vb_errors_abort, MPI_ERRORS_ABORT, "mpi_errors_abort"},
    {&vb_errors_return, MPI_ERRORS_RETURN, "mpi_errors_return"},
};

__attribute__((constructor)) static void predefine(void)
{
    for (size_t i = 0; i < vb_length_of(predefined); i++)
        vb_object_predefine(&predefined[i].handler->object, VB_KIND_ERRHANDLER,
                            (uintptr_t)predefined[i].handle);
    vb_null_file.object =
        (struct vb_object){.handle = (uintptr_t)MPI_FILE_NULL, .references = 1, .kind = VB_KIND_FILE};
}

/* An invalid setting is left for MPI_Init to report. The valid ones are loaded regardless. */
struct vb_errhandler *vb_initial_errhandler(void)
{
    if (vb_settings_load() != VB_OK)
        vb_failure_clear();
    return predefined[vb_settings.initial_errhandler].handler;
}

const char *vb_errhandler_name(const struct vb_errhandler *handler)
{
    for (size_t i = 0; i < vb_length_of(predefined); i++)
        if (predefined[i].handler == handler)
            return predefined[i].name;
    return NULL;
}

struct vb_errhandler *vb_errhandler_named(const char *name)
{
    for (size_t i = 0; i < vb_length_of(predefined); i++)
        if (vb_text_is(vb_text_of(name), predefined[i].name))
            return predefined[i].handler;
    return NULL;
}

/* An entry marked `hot` holds no reference, so a callback may have freed the object during the call. */
static bool has_errhandler(const struct vb_object *object)
{
    return object && vb_object_is_alive(object) &&
           (object->kind == VB_KIND_COMM || object->kind == VB_KIND_WIN || object->kind == VB_KIND_FILE ||
            object->kind == VB_KIND_SESSION);
}

static struct error_target acquire_target(struct vb_object *object)
{
    if (object && object->kind == VB_KIND_ERRHANDLER) {
        struct vb_errhandler *handler = (struct vb_errhandler *)object;
        return (struct error_target){vb_errhandler_share(handler), NULL, handler->applies_to};
    }
    if (!has_errhandler(object)) {
        if (vb_world_phase != VB_RUNNING)
            return (struct error_target){vb_errhandler_share(vb_initial_errhandler()), NULL, VB_KIND_COMM};
        object = vb_object_find(VB_KIND_COMM, (uintptr_t)(self_has_handler ? MPI_COMM_SELF : MPI_COMM_WORLD));
        vb_assert(object);
    }
    vb_object_retain(object);
    return (struct error_target){vb_errhandler_share(((struct vb_errhandler_owner *)object)->errhandler),
                                 object, object->kind};
}

static void release_target(struct error_target *target)
{
    if (target->handler)
        vb_object_release(&target->handler->object);
    if (target->object)
        vb_object_release(target->object);
    *target = (struct error_target){0};
}

void vb_error_set_object(struct vb_object *object)
{
    if (!object)
        return;
    struct vb_lock *nested = vb_lock_nest();
    struct error_target target = acquire_target(object);

    release_target(&pending_target);
    pending_target = target;
    vb_lock_unnest(nested);
}

void vb_error_set_default_object(struct vb_object *object)
{
    if (!pending_target.handler)
        vb_error_set_object(object);
}

void vb_error_set_in_status(vb_status status)
{
    error_in_status = status;
}

/* The job's exit status is the code's low byte, which must not read as success by accident. */
static _Noreturn void end_job(int code, const char *failed_call)
{
    int exit_status = code != 0 && (code & 0xff) == 0 ? 1 : code & 0xff;

    if (vb_library_start_failed)
        vb_pmi_abort(exit_status);
    vb_pmi_abort_in_call(exit_status, failed_call);
}

static void run_handler(struct error_target target, int code)
{
    struct vb_callback callback = target.handler->callback;

    if (callback.function) {
        const char *call = vb_drop_lock();
        callback.language->handle_error(callback.function, target.kind,
                                        target.object == &vb_null_file.object ? NULL : target.object, code);
        vb_enter(call);
    } else if (target.handler != &vb_errors_return) {
        char text[MPI_MAX_ERROR_STRING];
        vb_error_text(code, text);
        vb_pmi_flush_output();
        if (vb_library_start_failed)
            vb_pmi_await_turn_to_fail();
        vb_say("%s", text);
        end_job(code ? code : 1, vb_caller.call ? vb_caller.call : "an MPI call");
    }
    release_target(&target);
}

int vb_raise(struct vb_object *where, vb_status status)
{
    vb_error_remember(status, vb_caller.call, vb_failure_status() == status ? vb_failure_text() : "");
    vb_failure_clear();
    struct error_target target = pending_target.handler ? pending_target : acquire_target(where);
    pending_target = (struct error_target){0};
    bool tells_cause = status == MPI_ERR_IN_STATUS && error_in_status && target.handler->callback.function;
    int code = tells_cause ? error_in_status : status;
    error_in_status = VB_OK;
    run_handler(target, code);
    return status;
}

vb_status vb_callback_outcome(vb_status code, const char *callback)
{
    return code ? vb_fail(code, "the %s callback returned %d", callback, code) : VB_OK;
}

static const struct vb_class errhandler_class = {VB_KIND_ERRHANDLER, "error handler",
                                                 sizeof(struct vb_errhandler), NULL};

vb_status vb_mpi_create_errhandler(enum vb_kind kind, struct vb_callback callback,
                                   struct vb_errhandler **made)
{
    if (!callback.function)
        return vb_fail(MPI_ERR_ARG, "the error handler's function is NULL");
    struct vb_errhandler *handler = vb_object_new(&errhandler_class);
    if (!handler)
        return VB_ERR_NO_MEMORY;
    handler->applies_to = kind;
    handler->callback = callback;
    *made = handler;
    return VB_OK;
}

static const char *plural_of(enum vb_kind kind)
{
    return kind == VB_KIND_COMM   ? "communicators"
           : kind == VB_KIND_WIN  ? "windows"
           : kind == VB_KIND_FILE ? "files"
                                  : "sessions";
}

vb_status vb_errhandler_check(const struct vb_errhandler *handler, enum vb_kind kind)
{
    if (handler->applies_to && handler->applies_to != kind)
        return vb_fail(MPI_ERR_ERRHANDLER, "errhandler was made for %s, not for %s",
                       plural_of(handler->applies_to), plural_of(kind));
    return VB_OK;
}

/* MPI_FILE_NULL is the one null handle that has a handler. */
static struct vb_errhandler_owner *owner_of(struct vb_object *owner)
{
    return owner ? (struct vb_errhandler_owner *)owner : &vb_null_file;
}

vb_status vb_mpi_set_errhandler(struct vb_object *owner, struct vb_errhandler *handler)
{
    struct vb_errhandler_owner *holder = owner_of(owner);
    struct vb_errhandler *former = holder->errhandler;
    vb_status status = vb_errhandler_check(handler, holder->object.kind);

    if (status)
        return status;
    holder->errhandler = vb_errhandler_share(handler);
    vb_object_release(&former->object);
    self_has_handler |= owner && owner->handle == (uintptr_t)MPI_COMM_SELF;
    return VB_OK;
}

vb_status vb_mpi_get_errhandler(struct vb_object *owner, struct vb_errhandler **handler)
{
    *handler = vb_errhandler_share(owner_of(owner)->errhandler);
    return VB_OK;
}

vb_status vb_mpi_call_errhandler(struct vb_object *owner, int code)
{
    struct error_target target = acquire_target(&owner_of(owner)->object);

    if (target.handler == &vb_errors_are_fatal || target.handler == &vb_errors_abort)
        vb_error_remember(code, vb_caller.call, "the program raised this error itself");
    run_handler(target, code);
    return VB_OK;
}

vb_status vb_mpi_errhandler_free(VB_UNUSED struct vb_errhandler *errhandler)
{
    return VB_OK;
}

/* Runs outside the lock: programs call it from signal handlers, which may have interrupted the library. */
vb_status vb_mpi_abort(struct vb_comm *comm, int errorcode)
{
    vb_pmi_flush_output();
    if (vb_runtime.job.outlives_ranks && comm &&
        ((struct vb_object *)comm)->handle == (uintptr_t)MPI_COMM_SELF) {
        vb_say("MPI_Abort was called on MPI_COMM_SELF with error code %d; ending this rank", errorcode);
        _exit(errorcode);
    }
    vb_say("MPI_Abort was called with error code %d; ending the job", errorcode);
    end_job(errorcode, NULL);
}
