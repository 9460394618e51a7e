/* Open MPI's predefined objects, its limits on strings, and the conversions that are too long to be inline.
 */
#define VB_ABI ompi

#include "bindings/abi/translate.h"

#include "mpi/object/strings.h"

#define DEFINE(kind, fortran, own, name) \
    _Alignas(max_align_t) struct vb_ompi_header ompi_mpi_##name[] = {{(uintptr_t)(own), fortran}};
#define BY_OWN(kind, fortran, own, name) [own] = ompi_mpi_##name,

VB_OMPI_OBJECTS(DEFINE)

const struct vb_ompi_header *const vb_ompi_by_own[VB_HANDLE_PREDEFINED_END] = {
    VB_NULL_HANDLES(BY_OWN) VB_PREDEFINED_HANDLES(BY_OWN)};

__attribute__((constructor)) static void declare_string_limits(void)
{
    vb_string_capacity = (struct vb_string_capacities){.error_string = VB_USER_MAX_ERROR_STRING,
                                                       .object_name = VB_USER_MAX_OBJECT_NAME,
                                                       .info_key = VB_USER_MAX_INFO_KEY,
                                                       .info_value = VB_USER_MAX_INFO_VAL};
}

MPI_Status vb_status_in(const vb_user_status *status)
{
    MPI_Status own = {vb_source_in(status->source), vb_tag_in(status->tag), vb_error_in(status->error), {0}};

    vb_status_set_bytes(&own, (size_t)status->bytes_high << 32 | status->bytes_low);
    vb_status_set_cancelled(&own, status->cancelled);
    return own;
}

void vb_status_out_in_part(vb_user_status *to, const MPI_Status *from)
{
    MPI_Status blank = vb_status_blank();
    size_t bytes = vb_status_bytes(from);

    if (from->MPI_SOURCE != VB_BLANK)
        to->source = vb_source_out(from->MPI_SOURCE);
    if (from->MPI_TAG != VB_BLANK)
        to->tag = vb_tag_out(from->MPI_TAG);
    if (from->MPI_ERROR != VB_BLANK)
        to->error = vb_error_out(from->MPI_ERROR);
    if (bytes != vb_status_bytes(&blank)) {
        to->cancelled = vb_status_is_cancelled(from);
        to->bytes_low = (uint32_t)bytes;
        to->bytes_high = (uint32_t)(bytes >> 32);
    }
}
