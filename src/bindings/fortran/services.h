/* What the Fortran library needs from the C one, beyond the standard's functions. The two are built and
 * installed together, so this is not an interface for programs. Handles are Fortran's integers. */
#pragma once

#include "bindings/export.h"
#include "datatype/section.h"

/* How long the arrays are that have an element for each rank or neighbour. */
struct verbena_shape {
    int rank, peers, sources, destinations;
};

/* The lengths are 0 if `comm` is not valid. */
VB_EXPORT struct verbena_shape verbena_fortran_shape(int comm);

/* While this is set, each procedure says where the program has called it, just before it calls C. */
extern VB_EXPORT bool verbena_fortran_wants_sites;
VB_EXPORT void verbena_fortran_note_site(const void *return_address);

/* Raises an error of a class of the standard ABI, and gives the code for the user. */
VB_EXPORT int verbena_fortran_fail(const char *call, int class, const char *text);

/* Replaces `*type` as vb_datatype_over_section describes, unless it is not a committed datatype: the call
 * that it is meant for reports that. Gives an error class without raising it, and then `*reason` lasts until
 * this thread's next call. */
VB_EXPORT int verbena_fortran_section_type(const struct vb_section *section, MPI_Count count,
                                           bool split_pairs, int *type, const char **reason);

/* Hooks that run when a request is started, completed and freed, from whichever language. They run inside the
 * library. */
struct verbena_request_hooks {
    void (*before_start)(void *state);
    void (*after_completion)(void *state);
    void (*release)(void *state);
};

/* Attaches the hooks to the request, and returns an error code. `release` is called in the end, even on
 * failure. */
VB_EXPORT int verbena_fortran_attend(int request, const struct verbena_request_hooks *hooks, void *state);
