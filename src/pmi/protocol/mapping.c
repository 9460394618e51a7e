/* Works out which node each rank is on. */
#include "pmi/protocol/mapping.h"

#include "pmi/protocol/wire.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NODES_MAX = 1 << 24 };

static bool read_field(const char **text, const char *before, uint32_t *number)
{
    size_t skip = strlen(before);
    char *end;

    if (strncmp(*text, before, skip) != 0 || !isdigit((unsigned char)(*text)[skip]))
        return false;
    unsigned long value = strtoul(*text + skip, &end, 10);
    *text = end;
    *number = (uint32_t)value;
    return value < NODES_MAX;
}

bool vb_mapping_parse(const char *text, uint32_t *nodes, uint32_t size)
{
    uint32_t placed = 0, first, count, each;

    for (const char *opening = "(vector,("; strcmp(text, "))") != 0; opening = "),(") {
        if (!read_field(&text, opening, &first) || !read_field(&text, ",", &count) ||
            !read_field(&text, ",", &each))
            return false;
        for (uint64_t i = 0; i < (uint64_t)count * each && placed < size; i++)
            nodes[placed++] = first + (uint32_t)(i / each);
    }
    for (uint32_t rank = placed; placed > 0 && rank < size; rank++)
        nodes[rank] = nodes[rank - placed];
    return placed > 0;
}

struct block {
    uint32_t first, count, each;
};

static void append_block(struct vb_writer *text, struct block block)
{
    char triple[40];
    int length = snprintf(triple, sizeof triple, ",(%u,%u,%u)", block.first, block.count, block.each);

    vb_write_raw(text, triple, (size_t)length);
}

char *vb_mapping_describe(const uint32_t *nodes, uint32_t size, uint32_t lowest)
{
    struct vb_writer text = {0};
    struct block block = {0};

    vb_write_raw(&text, "(vector", strlen("(vector"));
    for (uint32_t rank = 0, length; rank < size; rank += length) {
        for (length = 1; rank + length < size && nodes[rank + length] == nodes[rank];)
            length++;
        if (length == block.each && nodes[rank] - lowest == block.first + block.count) {
            block.count++;
            continue;
        }
        if (block.count > 0)
            append_block(&text, block);
        block = (struct block){nodes[rank] - lowest, 1, length};
    }
    append_block(&text, block);
    vb_write_raw(&text, ")", sizeof ")");
    return (char *)text.bytes;
}

vb_status vb_mapping_locate(uint32_t *nodes, struct vb_job *job)
{
    size_t highest = 0;

    for (uint32_t rank = 0; rank < job->size; rank++)
        highest = vb_max(highest, nodes[rank]);
    uint32_t *numbers = calloc(highest + 1, sizeof *numbers); /* from 1, so that 0 means not seen yet */
    if (!numbers)
        return vb_fail_no_memory("the job's map of nodes");
    job->node_count = job->local_rank = job->local_size = 0;
    for (uint32_t rank = 0; rank < job->size; rank++) {
        if (!numbers[nodes[rank]])
            numbers[nodes[rank]] = ++job->node_count;
        nodes[rank] = numbers[nodes[rank]] - 1;
    }
    free(numbers);
    job->node = nodes[job->self.rank];
    for (uint32_t rank = 0; rank < job->size; rank++) {
        job->local_size += nodes[rank] == job->node;
        job->local_rank += nodes[rank] == job->node && rank < job->self.rank;
    }
    return VB_OK;
}
