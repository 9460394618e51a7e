/* The hardware that this process is bound to, by the names that the standard's hints use. */
#pragma once

enum { VB_RESOURCE_COUNT = 8 };

/* From the largest to the smallest: "hwloc://Machine" to "hwloc://PU". */
extern const char *const vb_resources[VB_RESOURCE_COUNT];

/* The index on this node of the one instance that the process can run on; MPI_UNDEFINED if there are several,
 * or none. Any of hwloc's names for a type will do, with or without "hwloc://". */
int vb_resource_instance(const char *resource);
