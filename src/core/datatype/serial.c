/* A datatype's layout as bytes: a header, then its program unless it is dense. */
#include <stdlib.h>
#include <string.h>

#include "core/datatype/layout.h"
#include "core/datatype/program.h"

struct header {
    size_t size, count_limit, program_size;
    ptrdiff_t lower_bound, extent, true_lower_bound, true_extent;
    uint32_t basic; /* a handle, or 0 */
    uint16_t contiguous, disordered;
};

static size_t program_size(const struct vb_datatype *type)
{
    return type->program ? vb_program_size(type->program->length, type->program->offset_count) : 0;
}

size_t vb_datatype_serial_size(const struct vb_datatype *type)
{
    return sizeof(struct header) + program_size(type);
}

void vb_datatype_serialize(const struct vb_datatype *type, void *to)
{
    struct header header = {
        .size = type->size,
        .count_limit = type->count_limit,
        .program_size = program_size(type),
        .lower_bound = type->lower_bound,
        .extent = type->extent,
        .true_lower_bound = type->true_lower_bound,
        .true_extent = type->true_extent,
        .basic = type->basic ? type->basic->object.handle : 0,
        .contiguous = type->contiguous,
        .disordered = type->disordered,
    };

    memcpy(to, &header, sizeof header);
    if (type->program)
        memcpy((char *)to + sizeof header, type->program, header.program_size);
}

vb_status vb_datatype_deserialize(const void *from, size_t length, struct vb_datatype **type)
{
    struct header header = {0};

    memcpy(&header, from, vb_min(length, sizeof header));
    if (length < sizeof header || length - sizeof header < header.program_size)
        return vb_fail(VB_ERR_INTERNAL, "a peer's datatype was cut off after %zu bytes", length);

    struct vb_datatype *made = vb_datatype_new(0);
    if (!made)
        return VB_ERR_NO_MEMORY;
    if (header.program_size) {
        made->program = malloc(header.program_size);
        if (!made->program) {
            vb_object_release(&made->object);
            return vb_fail_no_memory("a peer's datatype");
        }
        memcpy(made->program, (const char *)from + sizeof header, header.program_size);
    }
    made->size = header.size;
    made->count_limit = header.count_limit;
    made->lower_bound = header.lower_bound;
    made->extent = header.extent;
    made->true_lower_bound = header.true_lower_bound;
    made->true_extent = header.true_extent;
    made->basic = vb_object_find(VB_KIND_DATATYPE, header.basic);
    made->number = made->basic ? made->basic->number : VB_NUMBER_NONE;
    made->contiguous = header.contiguous;
    made->disordered = header.disordered;
    made->dense = !made->program;
    made->committed = true;
    *type = made;
    return VB_OK;
}
