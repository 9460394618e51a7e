/* Keeps an attached buffer's messages and flushes in order. */
#include "mpi/object/attached_buffer.h"

#include <stdlib.h>

#include "core/runtime.h"
#include "core/worker/failure.h"
#include "mpi/object/errors.h"

static void complete_flush(struct vb_attached_buffer *buffer, struct vb_completion *flush)
{
    if (buffer) {
        flush->error = buffer->error;
        buffer->error = VB_OK;
    }
    vb_complete(flush);
}

void vb_attached_buffer_add(struct vb_attached_buffer *buffer, struct vb_attached_entry *message,
                            size_t length)
{
    message->flush = NULL;
    buffer->used += length;
    vb_list_append(&buffer->entries, &message->link);
}

void vb_attached_buffer_remove(struct vb_attached_buffer *buffer, struct vb_attached_entry *message,
                               size_t length, vb_status error)
{
    buffer->used -= length;
    if (!buffer->error)
        buffer->error = error;
    vb_list_remove(&buffer->entries, &message->link);
    for (struct vb_attached_entry *first;
         (first = (struct vb_attached_entry *)buffer->entries.first) && first->flush;) {
        vb_list_remove(&buffer->entries, &first->link);
        complete_flush(buffer, first->flush);
    }
}

void vb_attached_buffer_start_flush(struct vb_attached_buffer *buffer, struct vb_attached_entry *entry)
{
    if (buffer && !vb_list_is_empty(&buffer->entries))
        vb_list_append(&buffer->entries, &entry->link);
    else
        complete_flush(buffer, entry->flush);
}

vb_status vb_attached_buffer_flush(struct vb_attached_buffer *buffer)
{
    struct vb_completion completion = {0};
    struct vb_attached_entry entry = {.flush = &completion};

    vb_attached_buffer_start_flush(buffer, &entry);
    vb_status status = vb_wait(vb_default_worker(), &completion);
    return status ? vb_fail(status, "a buffered send ended with %s", vb_error_name(status)) : VB_OK;
}

vb_status vb_attached_buffer_discard(struct vb_attached_buffer **place)
{
    vb_status status = vb_attached_buffer_detach(place);

    return vb_is_process_failure(status) ? VB_OK : status;
}

vb_status vb_attached_buffer_detach(struct vb_attached_buffer **place)
{
    struct vb_attached_buffer *buffer = *place;

    if (!buffer)
        return VB_OK;
    *place = NULL;
    vb_status status = vb_attached_buffer_flush(buffer);
    free(buffer);
    return status;
}
