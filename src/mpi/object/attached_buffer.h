/* The buffer that a process, a session or a communicator has attached for buffered sends. It only accounts
 * for the messages in flight. Their copies are on the heap, so a message that fits the free space is never
 * refused because that space is fragmented. */
#pragma once

#include "base/list.h"
#include "core/worker/progress.h"

struct vb_attached_buffer {
    void *memory; /* the user's, or MPI_BUFFER_AUTOMATIC */
    size_t size, used;
    struct vb_list entries; /* oldest first */
    vb_status error;        /* of the first send that has failed since the last flush */
};

/* A message in flight, or a flush that completes when all the messages before it have been sent. */
struct vb_attached_entry {
    struct vb_link link;
    struct vb_completion *flush; /* NULL for a message */
};

void vb_attached_buffer_add(struct vb_attached_buffer *buffer, struct vb_attached_entry *message,
                            size_t length);

/* The send has ended, with `error`. MPI_Bsend returned long ago, so the next flush reports a failure. */
void vb_attached_buffer_remove(struct vb_attached_buffer *buffer, struct vb_attached_entry *message,
                               size_t length, vb_status error);

/* In these two, `buffer` is NULL if none is attached. */
void vb_attached_buffer_start_flush(struct vb_attached_buffer *buffer, struct vb_attached_entry *entry);
vb_status vb_attached_buffer_flush(struct vb_attached_buffer *buffer);

/* Clears `*place`, waits for the messages of the buffer that was there, if any, and frees it. */
vb_status vb_attached_buffer_detach(struct vb_attached_buffer **place);

/* The same for a call that only tidies up, and that must not fail because a receiver has died. */
vb_status vb_attached_buffer_discard(struct vb_attached_buffer **place);
