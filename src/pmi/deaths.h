/* The deaths that a fault-tolerant job has outlived, as its launcher has announced them.
 *
 * The layers above rely on three promises:
 *   accuracy      a process is in the log only once it has ended, and so can write to no memory any more;
 *   completeness  every process that ends before it has left MPI_Finalize gets into the log;
 *   order         the log only grows, and is the same sequence in all processes of all the launcher's jobs.
 * So the deaths that one process knows of are a prefix of the log, and a single number describes them. */
#pragma once

#include <stdatomic.h>

#include "base/job.h"

/* The length of the log. It is stored with release order, and never moves once vb_pmi_init has returned. */
extern VB_HIDDEN const _Atomic uint32_t *vb_pmi_death_counter;

static inline uint32_t vb_pmi_death_count(void)
{
    return atomic_load_explicit(vb_pmi_death_counter, memory_order_acquire);
}

/* An entry of the log. Any thread may ask. */
struct vb_process vb_pmi_death(uint32_t position);

enum vb_pmi_fate {
    VB_PMI_DEAD,    /* it is in this process's log */
    VB_PMI_LEFT,    /* it has left MPI_Finalize and has no session, so it is neither killed nor logged */
    VB_PMI_UNKNOWN, /* another launcher has started it */
};

/* Has the launcher kill a process, unless that has ended already, and blocks until its fate is known. `cause`
 * is for the user. Of two processes that ask for each other's death only one dies, so this may not return.
 * Only for a job that `outlives_ranks`. Any thread may call it, and several at once. */
enum vb_pmi_fate vb_pmi_kill(struct vb_process process, const char *cause);

/* The same for a process that this one cannot reach. The fault may be this node's: if it has already had a
 * running process of some other node killed in this way, and now accuses one of a third, the caller dies. */
enum vb_pmi_fate vb_pmi_accuse(struct vb_process process, const char *cause);
