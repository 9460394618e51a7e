/* The uncommon ways into and out of an MPI call. */
#include "bindings/entry.h"

#include "mpi/environment/errors.h"
#include "mpi/environment/lifetime.h"

/* Orders such calls while the engine's own lock is not in use. It is taken before that one, and is
 * recursive because an error handler may run inside it. */
static pthread_mutex_t anytime = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void vb_enter_anytime(const char *call)
{
    pthread_mutex_lock(&anytime);
    vb_enter(call);
}

void vb_leave_anytime(void)
{
    vb_leave();
    pthread_mutex_unlock(&anytime);
}

int vb_fail_call(void *where, vb_status status)
{
    int code = vb_raise(where, status);

    vb_leave();
    return vb_error_out(code);
}

int vb_fail_anytime(void *where, vb_status status)
{
    /* The handler may never return, as when it throws a C++ exception. */
    pthread_mutex_unlock(&anytime);
    return vb_fail_call(where, status);
}

int vb_fail_lockless(const char *call, vb_status status)
{
    vb_enter(call);
    return vb_fail_call(NULL, status);
}

int vb_fail_inactive(void)
{
    return vb_fail_call(NULL, vb_fail_not_running());
}

/* The tool interface has no error handlers. */
int vb_fail_tool(vb_status status)
{
    vb_leave_anytime();
    vb_failure_clear();
    return vb_error_out(status);
}
