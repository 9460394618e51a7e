/* The address file: every peer address that a rank of this node has published or fetched. The node's ranks
 * share it, so an address is fetched and kept once for all of them. Only its index is mapped, and the
 * addresses are read with pread, so that they add nothing to a rank's resident memory.
 *
 * It has no lock, and any thread may call these functions. Private to this folder. */
#pragma once

#include "pmi/pmi.h"

struct vb_address_file {
    int descriptor;
    bool is_shared;
    struct vb_address_file_header *header;
    _Atomic uint32_t *positions; /* by rank */
};

/* The mapped part, which begins zeroed. */
struct vb_address_file_header {
    _Atomic uint64_t additions; /* how many addresses have been added */
    _Atomic uint64_t bytes_used;
    /* For the fetcher: when a node's addresses last arrived, and when each node's were asked for. */
    _Atomic uint64_t last_arrival, asked_at[];
};

/* Takes over `descriptor`, a file that is empty or that other ranks of the node have passed here. If it is -1
 * or cannot be used, the process gets a file of its own in memory. */
vb_status vb_address_file_open(struct vb_address_file *file, int descriptor, const struct vb_job *job);

/* Both return 0 or an errno value. The first does nothing if the rank's address is there. */
int vb_address_file_add(struct vb_address_file *file, uint32_t rank, const void *address, size_t length);
int vb_address_file_replace(struct vb_address_file *file, uint32_t rank, const void *address, size_t length);

/* Sets `address->length` to 0 if the file does not have it. */
vb_status vb_address_file_read(const struct vb_address_file *file, uint32_t rank,
                               struct vb_modex_value *address);
