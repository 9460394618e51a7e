/* The events of a trace, as a rank keeps them and sends them to rank 0. */
#pragma once

#include "mpi/instrument/records.h"
#include "pmi/protocol/wire.h"

enum vb_trace_event_kind { VB_TRACE_CALL, VB_TRACE_LEAVES, VB_TRACE_ARRIVES };

/* The times are in ticks until the event is sent, and then in nanoseconds since the trace began. */
struct vb_trace_event {
    uint64_t start;
    union {
        uint64_t id; /* of a message */
        struct {
            uint64_t end, waiting;
            uint64_t amount; /* of bytes; or of calls, for a run of tests that have found nothing */
            union {
                struct vb_site *site;
                uint64_t
                    site_number; /* once it is sent; 0 for the next new site, whose description follows */
            };
            int peer, awaited_rank; /* ranks of the job, or negative */
        };
    };
    uint32_t thread;
    uint8_t kind;
    bool is_idle_poll;
};

enum { VB_TRACE_CHUNK_EVENTS = 512 };

struct vb_trace_chunk {
    struct vb_trace_chunk *next;
    size_t count;
    struct vb_trace_event events[VB_TRACE_CHUNK_EVENTS];
};

/* The bytes of the file that one rank's events may take. */
size_t vb_trace_share(void);

/* Whether this rank has had to leave events out. */
bool vb_trace_is_full(void);
