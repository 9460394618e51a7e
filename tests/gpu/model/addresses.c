/* The driver's part of the address space. It is inaccessible wherever nothing else has been mapped, and the
 * range that was freed last is the next to be given out. */
#include "model.h"

#include <sys/mman.h>

static const uint64_t SPACE_BYTES = 256UL << 30;
static uint64_t space, last_freed;
/* In the order of their addresses. */
static struct range *ranges;

void *map_or_stop(void *address, size_t bytes, int protection, int flags, int descriptor, uint64_t offset)
{
    void *memory = mmap(address, bytes, protection, flags, descriptor, (off_t)offset);
    if (memory == MAP_FAILED)
        stop("the model cannot map %zu bytes: %m", bytes);
    return memory;
}

static void *map_nothing(uint64_t start, size_t bytes, int flags)
{
    return map_or_stop((void *)start, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags,
                       -1, 0);
}

void make_inaccessible(uint64_t start, size_t bytes)
{
    map_nothing(start, bytes, MAP_FIXED);
}

bool is_driver_address(uint64_t address)
{
    return space && address - space < SPACE_BYTES;
}

/* Takes the first room at or after `from`. */
static struct range *take_from(uint64_t from, size_t bytes, size_t alignment)
{
    uint64_t start = roundup(from, alignment);
    struct range **link = &ranges;
    for (; *link && (*link)->start < start + bytes; link = &(*link)->next)
        start = MAX(start, roundup((*link)->end, alignment));
    if (!is_driver_address(start) || !is_driver_address(start + bytes))
        return NULL;
    struct range *range = allocate(sizeof *range);
    *range = (struct range){.next = *link, .start = start, .end = start + bytes};
    return *link = range;
}

struct range *range_take(size_t bytes, size_t alignment, uint64_t hint)
{
    if (!space)
        space = (uintptr_t)map_nothing(0, SPACE_BYTES, 0);
    if (bytes > SPACE_BYTES)
        return NULL;
    struct range *range = take_from(hint ? hint : last_freed, bytes, alignment);
    last_freed = 0;
    /* The first addresses stay unused, so that a pointer to just before a buffer is not one to the host. */
    return range ? range : take_from(space + GRANULARITY, bytes, alignment);
}

void range_give_back(struct range *range)
{
    struct range **link = &ranges;
    while (*link != range)
        link = &(*link)->next;
    *link = range->next;
    last_freed = range->start;
    free(range);
}

struct range *range_at(uint64_t address)
{
    struct range *range = is_driver_address(address) ? ranges : NULL;
    while (range && range->end <= address)
        range = range->next;
    return range && range->start <= address ? range : NULL;
}
