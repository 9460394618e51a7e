/* The one status type, and how a failure gets its words: whoever sees it first describes it with
 * vb_fail, and everyone above only passes the status up. */
#pragma once

#include "base/compiler.h"

/* An MPI error class. The layers that know nothing of MPI use these names for the same values. */
typedef int vb_status;

enum {
    VB_OK = 0,
    VB_ERR_ARGUMENT = 13,
    VB_ERR_OTHER = 16,
    VB_ERR_INTERNAL = 17,
    VB_ERR_NO_MEMORY = 39,
    VB_ERR_UNSUPPORTED = 55,
    VB_ERR_PEER_FAILED = 101,
    VB_ERR_PEER_FAILED_PENDING = 102,
    VB_ERR_REVOKED = 103,
};

enum { VB_FAILURE_TEXT_MAX = 480 };

struct vb_failure {
    vb_status status;
    char text[VB_FAILURE_TEXT_MAX];
};

/* Records what went wrong, for this thread. The arguments may include vb_failure_text(). */
VB_COLD VB_PRINTF(2, 3) void vb_describe_failure(vb_status status, const char *format, ...);

/* Describes a failure and yields its status, which must be free of side effects. It is a macro so that
 * the compiler and the analyser see which status comes back. */
#define vb_fail(status, ...) (vb_describe_failure((status), __VA_ARGS__), (status))
#define vb_fail_no_memory(what) vb_fail(VB_ERR_NO_MEMORY, "out of memory for %s", (what))

/* The words and status of this thread's latest failure; "" and VB_OK if it has none. */
const char *vb_failure_text(void);
vb_status vb_failure_status(void);
void vb_failure_clear(void);

/* For work that gets over failures of its own, and may run while the caller is telling others of one. */
struct vb_failure vb_failure_save(void);
void vb_failure_restore(const struct vb_failure *saved);

/* Room for the failure that this thread has last returned to the user, who may ask for its words later. */
struct vb_failure *vb_failure_raised(void);
