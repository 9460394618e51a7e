/* Hang reports under a launcher other than mpirun, one for each node (protocol/stacks.h). Private to this
 * folder. */
#pragma once

#include "pmi/client.h"

/* Starts answering for this rank. Under Slurm, the node's first rank also makes a report on SIGQUIT, and
 * before the time limit. */
void vb_node_report_start(bool under_slurm);

/* For MPI_Finalize. */
void vb_node_report_stop(void);

/* Slurm sends SIGQUIT to every process of a step, and those that do not start the report must survive it.
 * This sets the handler unless the program has its own. */
void vb_node_report_take_quit(void (*handler)(int number));

/* Sends this rank's VB_REQUEST_STALL if a report waits for it. */
void vb_node_report_answer(const struct vb_writer *request);

/* Asks for the stacks of the node's ranks, because this one has waited too long. */
void vb_node_report_stalled(void);
