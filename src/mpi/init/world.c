/* The world model: MPI_Init, MPI_Finalize and the questions about them. */
#include "coll/switch_exchange.h"
#include "mpi/bodies.h"
#include "mpi/communicator/comm.h"
#include "mpi/dynamic/parent.h"
#include "mpi/init/env_info.h"
#include "mpi/init/library.h"
#include "mpi/instrument/instrument.h"
#include "mpi/object/attached_buffer.h"
#include "mpi/object/attributes.h"
#include "mpi/object/lifetime.h"
#include "mpi/point_to_point/buffered.h"

/* Written before vb_world_phase becomes VB_RUNNING, so a thread that sees that phase sees them too. */
static int world_thread_level;
static pthread_t main_thread;

/* The agreement gives its result even if it reports a death. */
static bool holds_at_all_survivors(bool holds)
{
    int flag = holds;

    vb_mpi_comm_agree(&vb_comm_world, &flag);
    return flag;
}

static vb_status exchange_switches(void)
{
    return vb_runtime.job.outlives_ranks
               ? vb_coll_exchange_switches_with_survivors(&vb_comm_world.team, holds_at_all_survivors)
               : vb_coll_exchange_switches(&vb_comm_world.team);
}

vb_status vb_mpi_init_thread(int *argc, char ***argv, int required, int *provided)
{
    if (vb_world_phase != VB_BEFORE_INIT)
        return vb_fail(MPI_ERR_OTHER,
                       vb_world_phase == VB_RUNNING
                           ? "MPI has been initialised already"
                           : "MPI cannot be initialised again after MPI_Finalize; sessions can");
    if (!vb_thread_level_name(required))
        return vb_fail(MPI_ERR_ARG, "required is %d, which is not a level of thread support", required);
    vb_coll_announce_switch();
    vb_status status = vb_library_acquire(required);
    if (!status)
        status = vb_comms_open();
    if (!status)
        status = exchange_switches();
    if (!status)
        status = vb_parent_connect();
    if (!status)
        status = vb_env_info_fill(argc && argv ? *argc : 0, argc && argv ? *argv : NULL, required);
    if (status)
        return status;
    *provided = world_thread_level = required;
    main_thread = pthread_self();
    vb_world_phase = VB_RUNNING;
    vb_instrument_begin_world(required);
    return VB_OK;
}

vb_status vb_mpi_init(int *argc, char ***argv)
{
    int provided;

    return vb_mpi_init_thread(argc, argv, MPI_THREAD_SINGLE, &provided);
}

static vb_status clear_predefined(struct vb_comm *comm)
{
    vb_status status = vb_attributes_clear(&comm->object, &comm->attributes);

    if (!status)
        status = vb_attached_buffer_discard(&comm->attached_buffer);
    if (status)
        vb_error_set_object(&comm->object);
    return status;
}

vb_status vb_mpi_finalize(void)
{
    if (vb_world_phase != VB_RUNNING)
        return vb_fail(MPI_ERR_OTHER,
                       vb_world_phase == VB_FINALIZED ? "called a second time" : "called without MPI_Init");
    vb_status status = clear_predefined(&vb_comm_self);
    if (!status)
        status = clear_predefined(&vb_comm_world);
    if (status)
        return status;
    vb_status detached = vb_process_buffer_detach();
    vb_instrument_end_world();
    status = vb_library_release(true);
    if (!status)
        status = detached;
    if (status)
        vb_error_set_object(&vb_comm_world.object);
    vb_comms_close();
    vb_world_phase = VB_FINALIZED;
    return status;
}

vb_status vb_mpi_initialized(int *flag)
{
    *flag = vb_world_phase != VB_BEFORE_INIT;
    return VB_OK;
}

vb_status vb_mpi_finalized(int *flag)
{
    *flag = vb_world_phase == VB_FINALIZED;
    return VB_OK;
}

vb_status vb_mpi_query_thread(int *provided)
{
    if (vb_world_phase != VB_BEFORE_INIT)
        *provided = world_thread_level;
    else /* libraries ask this even when the program has only sessions */
        *provided = vb_runtime_admits_threads() ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    return VB_OK;
}

vb_status vb_mpi_is_thread_main(int *flag)
{
    *flag = vb_world_phase != VB_BEFORE_INIT && pthread_equal(pthread_self(), main_thread);
    return VB_OK;
}
