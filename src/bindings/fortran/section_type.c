/* Datatypes that describe array sections, for operations that outlive their call. */
#include "bindings/fortran/section.h"

#ifdef VERBENA_TYPES_ONLY /* mpi.h declares no functions */
int PMPI_Type_commit(vb_user_datatype *);
int PMPI_Type_create_hvector_c(MPI_Count, MPI_Count, MPI_Count, vb_user_datatype, vb_user_datatype *);
int PMPI_Type_create_struct_c(MPI_Count, const MPI_Count *, const MPI_Count *, const vb_user_datatype *,
                              vb_user_datatype *);
int PMPI_Type_free(vb_user_datatype *);
int PMPI_Type_get_extent(vb_user_datatype, MPI_Aint *, MPI_Aint *);
int PMPI_Type_get_true_extent(vb_user_datatype, MPI_Aint *, MPI_Aint *);
#endif

struct vb_made_type {
    struct vb_made_type *next;
    vb_user_datatype type;
};

/* A section is treated as an array of items of the user's datatype. Axis 0 runs over the items within one
 * array element, and the other axes are the section's dimensions. */
enum { AXES_MAX = CFI_MAX_RANK + 1 };

struct axis {
    MPI_Count length, stride;
    MPI_Count items_per_step;
    vb_user_datatype step;
};

/* Records a datatype to be freed when the call ends. A pending operation holds its own reference to it. */
static vb_user_datatype keep(struct vb_fortran_call *call, int code, vb_user_datatype type)
{
    struct vb_made_type *made = code == MPI_SUCCESS ? vb_call_allocate(call, sizeof *made) : NULL;

    if (made) {
        *made = (struct vb_made_type){call->types, type};
        call->types = made;
        return type;
    }
    if (code == MPI_SUCCESS)
        PMPI_Type_free(&type);
    else
        vb_call_fail(call, MPI_ERR_NO_MEM, "could not make a datatype for an array section");
    return VB_C_BYTE;
}

static vb_user_datatype steps_along(struct vb_fortran_call *call, const struct axis *axis, MPI_Count steps)
{
    vb_user_datatype type = VB_C_DATATYPE_NULL;
    int code = PMPI_Type_create_hvector_c(steps, 1, axis->stride, axis->step, &type);

    return keep(call, code, type);
}

/* The first `count` items: whole steps along the last axis, then along the one before it, and so on. */
static vb_user_datatype first_items(struct vb_fortran_call *call, const struct axis *axes, int axis_count,
                                    MPI_Count count)
{
    MPI_Count ones[AXES_MAX], places[AXES_MAX], place = 0;
    vb_user_datatype parts[AXES_MAX], type = VB_C_DATATYPE_NULL;
    int part_count = 0;

    for (int i = axis_count - 1; i >= 0; i--) {
        MPI_Count steps = count / axes[i].items_per_step;

        if (steps == 0)
            continue;
        ones[part_count] = 1;
        places[part_count] = place;
        parts[part_count++] = steps_along(call, &axes[i], steps);
        place += steps * axes[i].stride;
        count %= axes[i].items_per_step;
    }
    int code = PMPI_Type_create_struct_c(part_count, ones, places, parts, &type);
    if (code == MPI_SUCCESS)
        code = PMPI_Type_commit(&type);
    return keep(call, code, type);
}

/* The datatype's extent, if a whole number of its items make up an element and none crosses into the next. */
static MPI_Aint extent_within(vb_user_datatype type, size_t element_size)
{
    MPI_Aint lower_bound, extent, start, span;

    if (PMPI_Type_get_extent(type, &lower_bound, &extent) || PMPI_Type_get_true_extent(type, &start, &span))
        return 0;
    return extent > 0 && element_size % (size_t)extent == 0 && start >= 0 && start + span <= extent ? extent
                                                                                                    : 0;
}

/* For a datatype that spans several elements. */
static void *describe_by_blocks(struct vb_fortran_call *call, const CFI_cdesc_t *section, unsigned use,
                                struct vb_count_and_type *layout)
{
    struct vb_section shape = {.element_size = section->elem_len, .rank = section->rank};
    int old = (int)(intptr_t)layout->type, made = old;
    const char *reason;

    for (int i = 0; i < section->rank; i++)
        shape.dimensions[i] = (struct vb_dimension){section->dim[i].extent, section->dim[i].sm};
    int class =
        verbena_fortran_section_type(&shape, layout->count, !(use & VB_SECTION_REDUCED), &made, &reason);
    if (class == MPI_ERR_TYPE && use & VB_SECTION_HAS_REQUEST)
        return vb_copy_section(call, section, use & VB_SECTION_WRITTEN);
    if (class)
        return vb_call_fail(call, class == MPI_ERR_TYPE ? MPI_ERR_UNSUPPORTED_OPERATION : class, reason);
    if (made != old)
        *layout = (struct vb_count_and_type){1, keep(call, MPI_SUCCESS, (vb_user_datatype)(intptr_t)made)};
    return section->base_addr;
}

void *vb_describe_section(struct vb_fortran_call *call, const CFI_cdesc_t *section, unsigned use,
                          struct vb_count_and_type *layout)
{
    if (layout->count <= 0 || layout->type == VB_C_DATATYPE_NULL)
        return section->base_addr;
    MPI_Aint extent = extent_within(layout->type, section->elem_len);
    if (!extent)
        return describe_by_blocks(call, section, use, layout);

    struct axis axes[AXES_MAX] = {{(MPI_Count)section->elem_len / extent, extent, 1, layout->type}};
    for (int i = 0; i < section->rank; i++)
        axes[i + 1] =
            (struct axis){section->dim[i].extent, section->dim[i].sm, axes[i].items_per_step * axes[i].length,
                          steps_along(call, &axes[i], axes[i].length)};
    if (layout->count > axes[section->rank].items_per_step * axes[section->rank].length)
        return vb_call_fail(call, MPI_ERR_COUNT, "the count is more than the array section holds");
    *layout = (struct vb_count_and_type){1, first_items(call, axes, section->rank + 1, layout->count)};
    return section->base_addr;
}

void *vb_first_item(struct vb_fortran_call *call, const CFI_cdesc_t *section, vb_user_datatype type)
{
    MPI_Aint start, span, run = (MPI_Aint)section->elem_len;

    for (int i = 0; i < section->rank && (section->dim[i].sm == run || section->dim[i].extent == 1); i++)
        run *= section->dim[i].extent;
    if (type != VB_C_DATATYPE_NULL && !PMPI_Type_get_true_extent(type, &start, &span) && start + span > run)
        return vb_call_fail(call, MPI_ERR_UNSUPPORTED_OPERATION,
                            "the value would lie on both sides of a gap in the array section; pass a "
                            "contiguous array");
    return section->base_addr;
}

void vb_sections_end(struct vb_fortran_call *call)
{
    vb_copies_end(call->copies);
    for (struct vb_made_type *made = call->types; made; made = made->next)
        PMPI_Type_free(&made->type);
}
