/* What the tools record for each thread. Only that thread writes it, so a call takes no lock for that. */
#pragma once

#include "base/debug/call_history.h"
#include "base/debug/source_line.h"

/* A call site, taken apart by the communicator or file that it has used and the region that it has run in.
 * It lasts until the process ends. */
struct vb_site {
    const void *return_address;
    const char *label; /* "" if there is none */
    uint32_t region;
    enum vb_function function;
    uint64_t calls, bytes, ticks, waiting_ticks;
    uint64_t shortcut_ticks;     /* the latest sample; see call.h */
    struct vb_code_address code; /* its module is interned */
    uint32_t number;             /* in the trace's list of sites, from 1 */
    uint64_t held_time;          /* in nanoseconds; see check/held_send.h */
};

/* The wait that a thread is in, which may span several tests. See waiting.c. */
struct vb_wait {
    uint64_t last_poll;   /* when a poll began that found nothing; 0 if the last one found something */
    uint64_t unexplained; /* idle ticks since the last look at what the call waits for */
    uint64_t length;      /* ticks spent waiting for `rank` */
    uint64_t uncharged;   /* those of them that no rank has been charged with */
    uint64_t next_question;
    int rank;
};

enum { VB_SIZE_BINS = 65, VB_TRAFFIC_BLOCKS = 128 };
enum vb_size_kind { VB_SIZES_POINT_TO_POINT, VB_SIZES_COLLECTIVE, VB_SIZES_ONE_SIDED, VB_SIZE_KINDS };

struct vb_volume {
    uint64_t count, bytes;
};

struct vb_thread_records {
    struct vb_site **sites; /* a hash table, with linear probing */
    size_t site_mask, site_count;
    struct vb_wait wait;
    bool has_null_datatype;

    uint64_t *waited_for;                                /* ticks, by rank of the job; made on first use */
    struct vb_volume sizes[VB_SIZE_KINDS][VB_SIZE_BINS]; /* by the number of bits in the size */
    struct vb_volume traffic[VB_TRAFFIC_BLOCKS];         /* by block of destinations */

    struct vb_trace_chunk *newest_chunk;

    unsigned index;
    bool is_vacant; /* its thread has ended, and the next new thread continues it */
    struct vb_thread_records *next;
};

/* For MPI_Finalize: the first of a list of all threads' records. If a session goes on, other threads may be
 * writing theirs, and the list has only the caller's. */
struct vb_thread_records *vb_thread_records_first(void);
struct vb_thread_records *vb_thread_records_next(const struct vb_thread_records *records);

#define vb_for_each_thread_records(name)                                        \
    for (struct vb_thread_records * (name) = vb_thread_records_first(); (name); \
         (name) = vb_thread_records_next(name))

struct vb_thread_records *vb_thread_records_adopt(void);

VB_INLINE struct vb_thread_records *vb_thread_records(void)
{
    return vb_likely(vb_caller.records) ? vb_caller.records : vb_thread_records_adopt();
}

VB_INLINE size_t vb_site_hash(const void *return_address, const char *label, uint32_t region)
{
    return ((uintptr_t)return_address + (uintptr_t)label * 31 + region) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

struct vb_site *vb_site_add(struct vb_thread_records *records, const void *return_address,
                            enum vb_function function, const char *label, uint32_t region);

VB_INLINE struct vb_site *vb_site_find(struct vb_thread_records *records, const void *return_address,
                                       enum vb_function function, const char *label, uint32_t region)
{
    struct vb_site *site;

    for (size_t i = vb_site_hash(return_address, label, region);
         (site = records->sites[i & records->site_mask]); i++)
        if (vb_likely(site->return_address == return_address && site->function == function &&
                      site->label == label && site->region == region))
            return site;
    return vb_site_add(records, return_address, function, label, region);
}
