/* Buffers whose payload, gaps and guards are all checked. */
#include <sys/mman.h>
#include <unistd.h>

#include "stress.h"

enum { GUARD = 64, FRESH_MIN = 128 * KiB };

/* Leaves its whole pages as malloc gives them to a program: zero, and with no memory behind them yet. */
static void make_fresh(struct buffer *buffer)
{
    size_t page = (size_t)getpagesize(), skipped = -(uintptr_t)buffer->start % page;
    size_t length = (buffer->size - skipped) / page * page;

    if (madvise(buffer->start + skipped, length, MADV_DONTNEED) == 0)
        memset(buffer->image + skipped, 0, length);
}

struct buffer *buffer_new(struct operation *operation, struct layout layout, int units)
{
    struct buffer *buffer = allocate(sizeof *buffer);
    size_t misalignment =
        one_in(&operation->local, 2) ? 0 : random_below(&operation->local, 16) * layout.unit;

    buffer->next = operation->buffers;
    operation->buffers = buffer;
    buffer->layout = layout;
    buffer->count = units / layout.grain;
    buffer->size = GUARD + layout_span(&layout, units) * layout.unit + GUARD;
    buffer->block = block_get(operation, misalignment + buffer->size);
    buffer->start = buffer->block.start + misalignment;
    buffer->address = (void *)((uintptr_t)buffer->start + GUARD + (size_t)layout.shift * layout.unit);
    buffer->image = payload(operation, random_bits(&operation->local), buffer->size);
    memcpy(buffer->start, buffer->image, buffer->size);
    if (buffer->size >= FRESH_MIN && buffer->block.kind == BLOCK_MALLOC && one_in(&operation->local, 2))
        make_fresh(buffer);
    return buffer;
}

struct buffer *buffer_of_bytes(struct operation *operation, int length)
{
    return buffer_new(operation, layout_draw(&operation->local, MPI_BYTE, length, length), length);
}

static void scatter(const struct layout *layout, char *start, int first, const char *packed, int units)
{
    size_t unit = layout->unit;

    if (!layout->derived)
        memcpy(start + GUARD + first * unit, packed, units * unit);
    else if (unit == 1)
        FOR (i, units)
            start[GUARD + layout_place(layout, first + i)] = packed[i];
    else
        FOR (i, units)
            memcpy(start + GUARD + layout_place(layout, first + i) * unit, packed + i * unit, unit);
}

void buffer_expect(struct buffer *buffer, int first, const void *packed, int units)
{
    scatter(&buffer->layout, buffer->image, first, packed, units);
}

void buffer_fill(struct buffer *buffer, int first, const void *packed, int units)
{
    buffer_expect(buffer, first, packed, units);
    scatter(&buffer->layout, buffer->start, first, packed, units);
}

void buffer_expect_payload(const struct operation *operation, struct buffer *buffer, int first, uint64_t key,
                           int units)
{
    void *packed = payload(operation, key, (size_t)units * buffer->layout.unit);

    buffer_expect(buffer, first, packed, units);
    free(packed);
}

void buffer_fill_payload(const struct operation *operation, struct buffer *buffer, int first, uint64_t key,
                         int units)
{
    void *packed = payload(operation, key, (size_t)units * buffer->layout.unit);

    buffer_fill(buffer, first, packed, units);
    free(packed);
}

void buffer_check(const struct operation *operation, const struct buffer *buffer, const char *what)
{
    size_t wrong = 0, first = 0, last = 0;

    if (memcmp(buffer->start, buffer->image, buffer->size) == 0)
        return;
    for (size_t i = 0; i < buffer->size; i++) {
        if (buffer->start[i] != buffer->image[i]) {
            first = wrong++ ? first : i;
            last = i;
        }
    }
    fail(operation,
         "%s: %zu bytes are wrong, from %td to %td of %zu (%d elements of %d units, %d units apart)", what,
         wrong, (ptrdiff_t)first - GUARD, (ptrdiff_t)last - GUARD, buffer->size - GUARD - GUARD,
         buffer->count, buffer->layout.grain, buffer->layout.extent);
}

void buffer_check_and_free(struct operation *operation, struct buffer *buffer, const char *what)
{
    if (!buffer)
        return;
    struct buffer **link = &operation->buffers;

    while (*link != buffer)
        link = &(*link)->next;
    *link = buffer->next;
    buffer_check(operation, buffer, what);
    memset(buffer->start, 0xdb, buffer->size);
    block_put(operation->thread, buffer->block);
    layout_free(&buffer->layout);
    free(buffer->image);
    free(buffer);
}

void buffer_maybe_free_type(struct operation *operation, struct buffer *buffer)
{
    if (buffer && one_in(&operation->local, 2))
        layout_free_type(&buffer->layout);
}
