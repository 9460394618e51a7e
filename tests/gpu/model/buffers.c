/* The table of all memory that the driver knows, in the order of its addresses. */
#include "model.h"

#include <sys/mman.h>

struct buffer **buffers;
int buffer_count;
static uint64_t last_id;

/* The index of the first buffer that ends after the address. */
static int position(uint64_t address)
{
    int low = 0, high = buffer_count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (buffers[middle]->end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void count_buffer(const struct buffer *buffer, int sign)
{
    if (buffer->kind == PINNED || buffer->kind == REGISTERED)
        count(COUNT_pinned_bytes, sign * (int64_t)(buffer->end - buffer->start));
    if (buffer->backing && buffer->backing->imported)
        count(COUNT_ipc_mappings, sign);
}

struct buffer *buffer_add(struct buffer contents)
{
    struct buffer *buffer = allocate(sizeof *buffer);
    *buffer = contents;
    buffer->id = ++last_id;
    int index = position(buffer->start);
    struct buffer **grown = reallocarray(buffers, buffer_count + 1, sizeof *buffers);
    if (!grown)
        stop("the model is out of memory");
    buffers = grown;
    memmove(&buffers[index + 1], &buffers[index], (buffer_count++ - index) * sizeof *buffers);
    count_buffer(buffer, 1);
    return buffers[index] = buffer;
}

struct buffer *buffer_map(struct buffer buffer, size_t offset, size_t bytes)
{
    size_t mapped = buffer.backing->header->bytes;
    buffer.range = range_take(mapped, getpagesize(), 0);
    if (!buffer.range) {
        backing_release(buffer.backing);
        return NULL;
    }
    backing_map(buffer.backing, buffer.range->start, mapped);
    buffer.location = buffer.backing->header->location;
    buffer.start = buffer.range->start + offset;
    buffer.end = buffer.start + bytes;
    return buffer_add(buffer);
}

void buffer_remove(struct buffer *buffer)
{
    int index = position(buffer->start);
    memmove(&buffers[index], &buffers[index + 1], (--buffer_count - index) * sizeof *buffers);
    count_buffer(buffer, -1);
    gpudirect_note_free(buffer);
    if (buffer->backing && !buffer->backing->imported)
        buffer->backing->header->freed = true;
    if (buffer->range)
        make_inaccessible(page_below(buffer->start), page_above(buffer->end) - page_below(buffer->start));
    if (buffer->range && !buffer->range->reservation)
        range_give_back(buffer->range);
    if (buffer->backing)
        backing_release(buffer->backing);
    free(buffer);
}

struct buffer *first_buffer_in(uint64_t start, uint64_t end)
{
    int index = position(start);
    return index < buffer_count && buffers[index]->start < end ? buffers[index] : NULL;
}

struct buffer *buffer_at(uint64_t address)
{
    return first_buffer_in(address, address + 1);
}

struct buffer *buffer_starting_at(uint64_t address, enum kind kind)
{
    struct buffer *buffer = buffer_at(address);
    return buffer && buffer->start == address && buffer->kind == kind ? buffer : NULL;
}

bool buffers_cover(const struct buffer *buffer, uint64_t end)
{
    while (buffer && buffer->end < end)
        buffer = buffer->kind == VMM ? buffer_starting_at(buffer->end, VMM) : NULL;
    return buffer;
}

char *buffer_bytes(const struct buffer *buffer, uint64_t address)
{
    return buffer && buffer->backing ? buffer->backing->bytes + (address - page_below(buffer->start))
                                     : (char *)address;
}

bool buffer_is_stale(const struct buffer *buffer)
{
    return buffer->kind != VMM && buffer->backing && buffer->backing->header->freed;
}

int buffer_access(const struct buffer *buffer, CUcontext context)
{
    if (buffer->kind == VMM)
        return buffer->access[context->gpu];
    if (buffer->kind == POOL)
        return buffer->pool->access[context->gpu];
    if (buffer->backing && buffer->context != context && !has_peer_access(context, buffer->context))
        return CU_MEM_ACCESS_FLAGS_PROT_NONE;
    return buffer->read_only ? CU_MEM_ACCESS_FLAGS_PROT_READ : CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
}

uint64_t last_buffer_id(void)
{
    return last_id;
}
