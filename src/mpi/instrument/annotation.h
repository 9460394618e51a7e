/* Annotations: what the checker and the trace need to know of a point-to-point message, and its envelope does
 * not say. One travels as a packet of its own just ahead of its message, so the protocols need not change. */
#pragma once

#include "base/debug/source_line.h"
#include "core/p2p/match.h"
#include "mpi/communicator/comm.h"

/* A type signature, in brief. */
struct vb_signature_digest {
    uint64_t hash;
    uint32_t basic;  /* the handle of the one predefined type that it has, or 0 */
    bool is_untyped; /* it has MPI_BYTE or MPI_PACKED, and so matches any other */
};

struct vb_annotation {
    uint64_t id; /* unique in the job */
    bool is_traced;

    /* The rest is the checker's. */
    bool wants_match; /* the sender asks for a MATCHED packet */
    bool was_unexpected;
    uint32_t function, rank; /* the sender's; its rank is that in the job */
    uint64_t bytes;
    struct vb_signature_digest signature;
    struct vb_code_address site;
};

/* Before the runtime starts, and after it has set its own handlers of packets. */
void vb_annotations_prepare(struct vb_worker *worker);
void vb_annotations_attach(struct vb_worker *worker);

uint64_t vb_annotation_next_id(void);

/* For the message that this thread is about to send, to a rank of this job. */
void vb_annotation_send(const struct vb_comm *comm, int dest, int tag,
                        const struct vb_annotation *annotation);

/* Takes that of the message which a receive into this buffer has got. False if it had none. */
bool vb_annotation_take(const struct vb_buffer *buffer, const MPI_Status *status,
                        struct vb_annotation *annotation);

/* For a receive under way that nobody will take an annotation for. */
void vb_annotation_discard(const struct vb_transfer *transfer);

/* For a receive that has failed, and may have matched a message before. */
void vb_annotation_forget(const struct vb_buffer *buffer);

/* Takes that of a message which is still unexpected. */
bool vb_annotation_take_unexpected(const struct vb_unexpected *message, struct vb_annotation *annotation);
