/* Contiguous copies of array sections, and the size of their elements. */
#include <stdlib.h>
#include <string.h>

#include "bindings/fortran/section.h"

struct vb_copy {
    struct vb_copy *next;
    char *base;
    size_t element_size;
    int rank;
    bool written;
    CFI_dim_t dimensions[CFI_MAX_RANK];
    _Alignas(max_align_t) char data[];
};

bool vb_array_has_gaps(const CFI_cdesc_t *array)
{
    CFI_index_t dense_stride = (CFI_index_t)array->elem_len;
    bool gaps = false;

    for (int i = 0; i < array->rank; i++) {
        const CFI_dim_t *dimension = &array->dim[i];

        if (dimension->extent <= 0) /* empty, or of assumed size */
            return false;
        gaps |= dimension->extent > 1 && dimension->sm != dense_stride;
        dense_stride *= dimension->extent;
    }
    return gaps;
}

/* Moves the part at `place` that spans the first `rank` dimensions. Returns where the next part goes. */
static char *move(const struct vb_copy *copy, int rank, char *place, char *packed, bool back)
{
    const CFI_dim_t *first = &copy->dimensions[0];
    bool is_run = rank == 0 || (rank == 1 && first->sm == (CFI_index_t)copy->element_size);

    if (is_run) {
        size_t length = copy->element_size * (rank ? (size_t)first->extent : 1);

        memcpy(back ? place : packed, back ? packed : place, length);
        return packed + length;
    }
    const CFI_dim_t *last = &copy->dimensions[rank - 1];
    for (CFI_index_t i = 0; i < last->extent; i++)
        packed = move(copy, rank - 1, place + i * last->sm, packed, back);
    return packed;
}

void *vb_copy_section(struct vb_call *call, const CFI_cdesc_t *section, bool written)
{
    size_t bytes = section->elem_len;

    for (int i = 0; i < section->rank; i++)
        bytes *= (size_t)section->dim[i].extent;
    struct vb_copy *copy = malloc(sizeof *copy + bytes);
    if (!copy)
        return vb_call_fail(call, MPI_ERR_NO_MEM, "out of memory for a copy of an array section");
    *copy =
        (struct vb_copy){call->copies, section->base_addr, section->elem_len, section->rank, written, {{0}}};
    memcpy(copy->dimensions, section->dim, (size_t)section->rank * sizeof *section->dim);
    move(copy, copy->rank, copy->base, copy->data, false);
    call->copies = copy;
    return copy->data;
}

static void refresh(void *copies)
{
    for (struct vb_copy *copy = copies; copy; copy = copy->next)
        move(copy, copy->rank, copy->base, copy->data, false);
}

static void write_back(void *copies)
{
    for (struct vb_copy *copy = copies; copy; copy = copy->next)
        if (copy->written)
            move(copy, copy->rank, copy->base, copy->data, true);
}

static void release(void *copies)
{
    for (struct vb_copy *copy = copies, *next; copy; copy = next) {
        next = copy->next;
        free(copy);
    }
}

void vb_copies_end(struct vb_copy *copies)
{
    write_back(copies);
    release(copies);
}

int vb_hand_over_copies(struct vb_call *call, int request)
{
    static const struct verbena_attendant attendant = {refresh, write_back, release};
    struct vb_copy *copies = call->copies;

    call->copies = NULL;
    return verbena_fortran_attend(request, &attendant, copies);
}

VB_EXPORT void pmpi_sizeof_f08ts(const CFI_cdesc_t *variable, int *size, int *ierror)
{
    *size = (int)variable->elem_len;
    if (ierror)
        *ierror = MPI_SUCCESS;
}
VB_NAME(mpi_sizeof_f08ts, pmpi_sizeof_f08ts);
