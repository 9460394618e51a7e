/* Finds the objects that the program has never freed, by the call that made them. */
#pragma once

#include "mpi/instrument/call.h"

/* For a call that has succeeded. */
void vb_leaks_note_made(const struct vb_mpi_call *call);

/* Each rank says this for itself, and first: such a request may yet crash the job. */
void vb_leaks_report_active_requests(void);

/* Collective. Rank 0 reports for the whole job. A rank whose library goes on running has no leaks yet. */
void vb_leaks_report(bool is_stopping);
