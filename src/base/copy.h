/* Copying message data. The few bytes of a short message are copied inline, since a call would cost more.
 */
#pragma once

#include <string.h>

#include "base/compiler.h"

enum { VB_SHORT_COPY_MAX = 48 };

/* Copies `width` to twice `width` bytes as two pieces that may overlap. */
VB_INLINE void vb_copy_ends(char *to, const char *from, size_t length, size_t width)
{
    memcpy(to, from, width);
    memcpy(to + length - width, from + length - width, width);
}

/* Up to VB_SHORT_COPY_MAX bytes. Touches nothing outside either range. */
VB_INLINE void vb_copy_short(void *to, const void *from, size_t length)
{
    if (vb_likely(length - 8 <= 8)) {
        vb_copy_ends(to, from, length, 8);
    } else if (length > 16) {
        vb_copy_ends(to, from, length, 16);
        if (length > 32)
            memcpy((char *)to + 16, (const char *)from + 16, 16);
    } else if (length >= 4) {
        vb_copy_ends(to, from, length, 4);
    } else if (length >= 2) {
        vb_copy_ends(to, from, length, 2);
    } else if (length) {
        memcpy(to, from, 1);
    }
}

/* memcpy, except that the pointers may be NULL when there is nothing to copy. */
VB_INLINE void vb_copy(void *to, const void *from, size_t length)
{
    if (vb_likely(length <= VB_SHORT_COPY_MAX))
        vb_copy_short(to, from, length);
    else
        memcpy(to, from, length);
}

/* Copies for memory that another CPU will read next, or has just written. */
void vb_copy_to_shared(void *to, const void *from, size_t length);
void vb_copy_from_shared(void *to, const void *from, size_t length);

/* For a reader that shares no cache with this CPU. `to` is aligned to a cache line. */
void vb_copy_past_caches(void *to, const void *from, size_t length);

/* Takes a packet's payload. */
VB_INLINE void vb_copy_payload(void *to, const void *from, size_t length)
{
    if (vb_likely(length <= VB_SHORT_COPY_MAX))
        vb_copy_short(to, from, length);
    else
        vb_copy_from_shared(to, from, length);
}
