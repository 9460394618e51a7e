/* Who am I, and where are the others: the process manager, be it PMIx, Slurm's PMI-2 or nobody. */
#pragma once

#include "base/job.h"
#include "base/status.h"

/* Joins the job. It may be called again after vb_pmi_finalize, and then gives the same answers. */
vb_status vb_pmi_init(struct vb_job *job);

/* Tells the process manager that this process may now exit. */
void vb_pmi_finalize(void);

/* Ends the whole job with this exit status. Safe from any thread. */
_Noreturn void vb_pmi_abort(int exit_status);

uint32_t vb_pmi_node_of(uint32_t rank);

/* Makes this process's card, the bytes that say how to reach it, known to the job. Called once. It
 * waits for the other ranks only where the process manager cannot do without. */
vb_status vb_pmi_publish(const void *card, size_t length);

/* Fetches a rank's card, waiting until it is published. The caller frees it. */
vb_status vb_pmi_lookup(uint32_t rank, void **card, size_t *length);

/* A barrier over the job that does not block, so that the caller can go on serving its peers. */
vb_status vb_pmi_fence_start(void);
vb_status vb_pmi_fence_test(bool *passed);
