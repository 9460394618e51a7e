/* The checker's warnings. */
#pragma once

#include "base/message.h"
#include "mpi/instrument/records.h"

/* A call, in a form that another rank can name. */
struct vb_call_place {
    enum vb_function function;
    struct vb_code_address code; /* its module is interned */
};

static inline struct vb_call_place vb_place_of(const struct vb_site *site)
{
    return (struct vb_call_place){site->function, site->code};
}

/* "MPI_Send at solver.c:41 in step" */
struct vb_source_text vb_place_text(struct vb_call_place place);

/* True the first time that it is given this kind of finding, which is any constant address, and this place.
 */
bool vb_check_is_new(const void *kind, struct vb_call_place place);

/* Says "warning: ", the place and then the rest, which is made only if it is new. So a mistake in a loop is
 * reported once by each rank. */
#define vb_check_warn(place, format, ...)                                          \
    (vb_check_is_new(format, place)                                                \
         ? vb_say("warning: %s " format, vb_place_text(place).text, ##__VA_ARGS__) \
         : (void)0)
