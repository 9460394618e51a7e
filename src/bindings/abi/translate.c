/* Translates the constants and statuses inside arrays and attributes, for any ABI. */
#include "bindings/abi/translate.h"

#include "datatype/contents.h"
#include "mpi/bodies.h"
#include "mpi/object/error_codes.h"

__attribute__((constructor)) static void declare_translations(void)
{
    vb_darg_for_19 = vb_block_size_in(MPI_DISTRIBUTE_DFLT_DARG);
    vb_user_error_code = vb_error_out;
}

void vb_statuses_blank(MPI_Status *statuses, MPI_Count length)
{
    for (MPI_Count i = 0; i < length; i++)
        statuses[i] = vb_status_blank();
}

void vb_statuses_out(vb_user_status *to, const MPI_Status *from, MPI_Count length)
{
    for (MPI_Count i = 0; i < length; i++)
        vb_status_out(&to[i], &from[i]);
}

void vb_translate(int *to, const int *from, MPI_Count length, int (*translate)(int))
{
    for (MPI_Count i = 0; i < length; i++)
        to[i] = translate(from[i]);
}

void vb_contents_out(struct vb_datatype *type, int *integers)
{
    MPI_Count length, unused;
    int combiner;

    if (vb_mpi_type_get_envelope(true, type, &length, &unused, &unused, &unused, &combiner) != VB_OK)
        return;
    if (combiner != MPI_COMBINER_SUBARRAY && combiner != MPI_COMBINER_DARRAY)
        return;
    /* The integers of both end with the order. Just before it, a darray has three arrays with an element for
     * each dimension: distributions, their arguments, and the process grid. */
    int *order = &integers[length - 1];
    *order = vb_order_out(*order);
    if (combiner == MPI_COMBINER_DARRAY) {
        MPI_Count dimensions = integers[2];
        int *arguments = order - 2 * dimensions, *distributions = arguments - dimensions;

        vb_translate(distributions, distributions, dimensions, vb_distribution_out);
        vb_translate(arguments, arguments, dimensions, vb_block_size_out);
    }
}

const struct vb_attribute_value *vb_attribute_translate(const struct vb_attribute_value *value, int keyval)
{
    static struct vb_attribute_value host, io, last_code;
    static struct vb_attribute_value flavors[MPI_WIN_FLAVOR_SHARED - MPI_WIN_FLAVOR_CREATE + 1];
    static struct vb_attribute_value models[MPI_WIN_SEPARATE - MPI_WIN_UNIFIED + 1];
    struct vb_attribute_value *stored;
    int translated;

    switch (keyval) {
    case MPI_HOST:
    case MPI_IO:
        stored = keyval == MPI_HOST ? &host : &io;
        translated = vb_source_out(value->integer);
        break;
    case MPI_LASTUSEDCODE:
        stored = &last_code;
        translated = vb_error_out(value->integer);
        break;
    case MPI_WIN_CREATE_FLAVOR:
        stored = &flavors[value->integer - MPI_WIN_FLAVOR_CREATE];
        translated = vb_flavor_out(value->integer);
        break;
    case MPI_WIN_MODEL:
        stored = &models[value->integer - MPI_WIN_UNIFIED];
        translated = vb_memory_model_out(value->integer);
        break;
    default:
        return value;
    }
    /* Another thread may be reading through a pointer that it got earlier, so store only a change. */
    if (stored->form != VB_ATTRIBUTE_INT || stored->integer != translated)
        *stored = (struct vb_attribute_value){VB_ATTRIBUTE_INT, .integer = translated};
    return stored;
}
