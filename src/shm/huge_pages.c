/* Tallies the traffic of each frame, and collapses the busy ones. */
#include "shm/huge_pages.h"

#include <unistd.h>

#include "base/counters.h"
#include "base/settings.h"

enum {
    TALLIES = 256,
    /* A frame may have been unmapped since, or the kernel short of huge pages. So it is tried again, ever
     * more rarely: a program that maps a new buffer for each message must not pay each time. */
    BACKOFF = 16,
    SMALLEST_PAGE = 4 * VB_KIB,
};

static struct tally {
    uintptr_t frame;
    uint64_t bytes, next_try;
} tallies[TALLIES];

static bool is_resident(void *frame)
{
    unsigned char pages[VB_HUGE_FRAME / SMALLEST_PAGE];
    size_t count = VB_HUGE_FRAME / (size_t)getpagesize();

    if (mincore(frame, VB_HUGE_FRAME, pages) != 0)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!(pages[i] & 1))
            return false;
    return true;
}

/* The kernel refuses what it must: pinned pages, a device's, and those marked MADV_NOHUGEPAGE. */
static void collapse(void *frame)
{
    if (is_resident(frame) && madvise(frame, VB_HUGE_FRAME, MADV_COLLAPSE) == 0)
        vb_counters.huge_pages++;
}

static void count(uintptr_t frame, size_t bytes)
{
    struct tally *tally = &tallies[frame / VB_HUGE_FRAME % TALLIES];

    if (tally->frame != frame)
        *tally = (struct tally){.frame = frame, .next_try = VB_HUGE_FIRST_TRY};
    tally->bytes += bytes;
    if (tally->bytes >= tally->next_try) {
        tally->next_try *= BACKOFF;
        collapse((void *)frame);
    }
}

void vb_huge_pages_note_use(const void *address, size_t length)
{
    uintptr_t at = (uintptr_t)address, end = at + length;

    while (vb_settings.shm_huge_pages && at < end) {
        uintptr_t frame = at - at % VB_HUGE_FRAME, next = vb_min(frame + VB_HUGE_FRAME, end);
        count(frame, next - at);
        at = next;
    }
}
