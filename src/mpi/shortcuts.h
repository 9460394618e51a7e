/* The commonest case of a few calls, which their entries try inline before they call the body. A shortcut
 * makes no function call, so its entry needs no stack frame. It returns false if the body has to do the work.
 */
#pragma once

#include "mpi/one_sided/shortcuts.h"
#include "mpi/point_to_point/start.h"

VB_INLINE bool vb_mpi_send_shortcut(const void *buf, MPI_Count count, struct vb_datatype *datatype, int dest,
                                    int tag, const struct vb_comm *comm)
{
    return vb_send_short(vb_user_buffer(buf, count, datatype), dest, tag, comm, vb_try_send_inline);
}

VB_INLINE bool vb_mpi_irecv_shortcut(void *buf, MPI_Count count, struct vb_datatype *datatype, int source,
                                     int tag, struct vb_comm *comm, struct vb_request **request)
{
    if ((unsigned)source >= (unsigned)comm->hot_sources || tag < 0 || vb_match_has_unexpected(comm->worker) ||
        !comm->worker->requests.first || vb_receive_is_long(comm->worker, (size_t)count * datatype->size))
        return false;
    *request = vb_transfer_request_new(&vb_receive_request, vb_user_buffer(buf, count, datatype), comm);
    vb_match_post(comm->worker, &(*request)->transfer, vb_envelope(comm->team.context, source, tag));
    return true;
}
