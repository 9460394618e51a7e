/* Detects that every rank of the job is blocked in MPI, with nothing on its way to any of them. */
#pragma once

#include "mpi/instrument/call.h"

/* Counts the times that this has happened while some rank was only holding a send; see held_send.h. */
extern VB_HIDDEN _Atomic unsigned vb_deadlock_releases;

void vb_deadlock_prepare(struct vb_worker *worker);

/* On from MPI_Init until all ranks are in MPI_Finalize. */
void vb_deadlock_watch(bool is_on);

/* False also in a process that another of its threads, or another job, could unblock. */
bool vb_deadlock_is_watched(void);

void vb_deadlock_note_call(bool is_of_further_thread);
void vb_deadlock_note_progress(void);
