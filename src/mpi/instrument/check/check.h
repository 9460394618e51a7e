/* The checker of VERBENA_CHECK, apart from the comparison of collectives, which is in coll/check. All that it
 * finds is a warning. docs/checking.md lists the findings. */
#pragma once

#include "mpi/instrument/annotation.h"
#include "mpi/instrument/operation.h"

/* Before the runtime starts; at the end of MPI_Init; and, collectively, in MPI_Finalize. */
void vb_check_prepare(struct vb_worker *worker);
void vb_check_begin(int thread_level);
void vb_check_end(void);

/* Whether a rank has died, or a communicator of this one's has been revoked. Calls that were cut short then
 * leave messages, requests and objects behind, which are no mistake. */
bool vb_check_follows_failure(void);

void vb_check_call_begins(struct vb_mpi_call *call);
void vb_check_call_ends(struct vb_mpi_call *call, vb_status outcome);

/* After each poll of that call which has found nothing. It may drop the lock. */
void vb_check_idle(const struct vb_mpi_call *call);

/* Before an operation starts. */
void vb_check_buffers_start(struct vb_user_operation *operation);
void vb_check_describe_send(struct vb_user_operation *operation, struct vb_annotation *annotation);

/* After a put, a get or an atomic operation has been issued. `request` may be NULL. */
void vb_check_one_sided(const struct vb_mpi_call *call, const struct vb_request *request);

void vb_check_received(const struct vb_user_operation *operation, const struct vb_annotation *annotation,
                       size_t bytes);

/* These do nothing for an operation that the checker has not seen. */
void vb_check_operation_ends(struct vb_user_operation *operation, bool has_succeeded, size_t received);
void vb_check_operation_cancelled(struct vb_user_operation *operation);
void vb_check_buffers_forget(struct vb_user_operation *operation);
