/* Starts the layers below MPI for their first user, and stops them after the last. */
#include "mpi/init/library.h"

#include "base/settings.h"
#include "core/context_view.h"
#include "mpi/communicator/failures.h"
#include "mpi/instrument/instrument.h"
#include "mpi/object/lifetime.h"
#include "mpi/point_to_point/buffered.h"
#include "mpi/point_to_point/probe.h"

static vb_status acquire(bool has_threads)
{
    bool first = !vb_runtime.users;
    vb_status status = vb_settings_load();

    if (!status && first)
        status = vb_coll_configure();
    if (!status && first)
        vb_instrument_configure();
    if (!status)
        status = vb_runtime_acquire(has_threads);
    if (!status && first) {
        vb_instrument_attach();
        vb_probe_init();
        vb_comm_failures_attach();
        vb_context_set_finder(vb_comm_describe_context);
    }
    vb_library_start_failed = status && first;
    return status;
}

/* The first user drops the library lock while it waits for the launcher. So a mutex of its own keeps a second
 * thread from starting the library at the same time. */
vb_status vb_library_acquire(int thread_level)
{
    static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
    const char *call = vb_drop_lock();

    pthread_mutex_lock(&starting);
    vb_enter(call);
    vb_status status = acquire(thread_level == MPI_THREAD_MULTIPLE);
    pthread_mutex_unlock(&starting);
    return status;
}

static vb_status finish_communication(void)
{
    vb_status status = vb_finalize_hooks_run();
    vb_status detached = vb_process_buffer_detach();

    return status ? status : detached;
}

vb_status vb_library_release(bool whole_job)
{
    vb_status status = vb_runtime.users == 1 ? finish_communication() : VB_OK;
    vb_status released = vb_runtime_release(whole_job);

    if (!vb_runtime.users) {
        vb_instrument_detach();
        vb_groups_forget();
        vb_coll_release();
    }
    return released ? released : status;
}
