/* How srun is asked for one daemon on each of some nodes, with all that the allocation has there. */
#pragma once

#include "mpirun/support.h"

/* srun is to read the nodes' names from its standard input, one on each line. */
struct strings srun_command(const char *executable, uint32_t node_count, bool outlives_nodes);

/* Derives srun's environment from mpirun's. */
struct strings srun_environment(char *const *inherited, const char *callback);

/* Whether srun_environment may have added the variable, which a daemon then keeps from its ranks. */
bool is_for_srun_only(const char *variable);
