/* Error handlers, and vb_raise, through which every failed call reaches one. */
#pragma once

#include "mpi/object/language.h"

struct vb_errhandler {
    struct vb_object object;
    enum vb_kind applies_to; /* 0 for the predefined ones, which suit every kind */
    struct vb_callback callback;
};

extern VB_HIDDEN struct vb_errhandler vb_errors_are_fatal, vb_errors_abort, vb_errors_return;

/* The initial error handler, which the launcher may choose. The predefined communicators start with it, and
 * it takes the errors raised while they do not exist. */
struct vb_errhandler *vb_initial_errhandler(void);

/* A predefined handler's name as the info key mpi_initial_errhandler has it, and the reverse, or NULL. */
const char *vb_errhandler_name(const struct vb_errhandler *handler);
struct vb_errhandler *vb_errhandler_named(const char *name);

/* The first members of every communicator, window, file and session. Each holds a reference to its handler.
 */
struct vb_errhandler_owner {
    struct vb_object object;
    struct vb_errhandler *errhandler;
};

#define VB_ASSERT_ERRHANDLER_OWNER(type)                                                           \
    _Static_assert(offsetof(type, errhandler) == offsetof(struct vb_errhandler_owner, errhandler), \
                   "the error handler follows the header")

/* Stands for MPI_FILE_NULL, whose handler serves MPI_File_open and is the one that new files start with. */
extern VB_HIDDEN struct vb_errhandler_owner vb_null_file;

/* Hands a failure to the error handler of `where`, and returns the code if that handler returns. `where` may
 * be a handler itself, for an object that could not be made. If it is NULL or has no handler, MPI_COMM_SELF's
 * applies. The caller is inside the library. */
VB_COLD int vb_raise(struct vb_object *where, vb_status status);

/* For a body that is about to return a failure: raises it on `object`, in place of the one that the entry
 * would pass to vb_raise. The object is kept alive until then. NULL changes nothing. */
VB_COLD void vb_error_set_object(struct vb_object *object);

/* The same, unless an object has been named for this failure already. */
VB_COLD void vb_error_set_default_object(struct vb_object *object);

/* For a body that will return MPI_ERR_IN_STATUS: the error of the request whose handler applies. The standard
 * has the program's handler receive that code, and the call still return MPI_ERR_IN_STATUS. */
VB_COLD void vb_error_set_in_status(vb_status status);

/* "MPI_ERR_RANK" and so on, for messages. */
const char *vb_error_name(int code);

/* Returns the code that one of the user's callbacks has returned, with an error message unless it is
 * MPI_SUCCESS. */
vb_status vb_callback_outcome(vb_status code, const char *callback);

/* The value of the attribute MPI_LASTUSEDCODE. */
extern VB_HIDDEN struct vb_attribute_value vb_last_used_code;

/* Refuses a handler that was made for another kind of object. */
vb_status vb_errhandler_check(const struct vb_errhandler *handler, enum vb_kind kind);

/* Another reference, for a new object's `errhandler`. */
static inline struct vb_errhandler *vb_errhandler_share(struct vb_errhandler *handler)
{
    vb_object_retain(&handler->object);
    return handler;
}
