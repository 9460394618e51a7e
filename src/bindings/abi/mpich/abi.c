/* The tables of MPICH's predefined handles, and the conversions that are too long to be inline. */
#define VB_ABI mpich

#include "bindings/abi/translate.h"

#include "core/request.h"

#define FROM_MPICH(kind, mpich, own, name) [kind][VB_MPICH_INDEX(mpich)] = {mpich, own},
#define TO_MPICH(kind, mpich, own, name) [own] = (mpich),

/* A null handle has no element here, so it finds no object. */
const struct vb_handle_pair vb_own_handles[VB_KIND_COUNT][VB_MPICH_INDICES] = {
    VB_PREDEFINED_HANDLES(FROM_MPICH)};

const uint32_t vb_mpich_handles[VB_HANDLE_PREDEFINED_END] = {VB_NULL_HANDLES(TO_MPICH)
                                                                 VB_PREDEFINED_HANDLES(TO_MPICH)};

void vb_address_out(void *stored)
{
    void **address = stored;

    if (*address == MPI_BUFFER_AUTOMATIC)
        *address = (void *)-(uintptr_t)MPI_BUFFER_AUTOMATIC;
}

MPI_Status vb_status_in(const vb_user_status *status)
{
    MPI_Status own = {vb_source_in(status->source), vb_tag_in(status->tag), vb_error_in(status->error), {0}};

    vb_status_set_bytes(&own, (size_t)(status->bytes_high_and_cancelled >> 1) << 32 | status->bytes_low);
    vb_status_set_cancelled(&own, status->bytes_high_and_cancelled & 1);
    return own;
}

void vb_status_out(vb_user_status *to, const MPI_Status *from)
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
        to->bytes_low = (uint32_t)bytes;
        to->bytes_high_and_cancelled = (uint32_t)(bytes >> 32) << 1 | vb_status_is_cancelled(from);
    }
}
