/* The queries of mpi-ext.h, which every ABI exports. The library accepts no buffer in a GPU's memory. */
#include <mpi-ext.h>

#include "bindings/entry.h"

VB_EXPORT int PMPIX_Query_cuda_support(void)
{
    return false;
}
VB_PROFILED(MPIX_Query_cuda_support);
VB_ALIAS(MPIX_Query_rocm_support, MPIX_Query_cuda_support);
VB_ALIAS(MPIX_Query_hip_support, MPIX_Query_cuda_support);
VB_ALIAS(MPIX_Query_ze_support, MPIX_Query_cuda_support);

VB_EXPORT int PMPIX_GPU_query_support(VB_UNUSED int gpu_type, int *is_supported)
{
    if (!is_supported)
        return vb_fail_named("MPIX_GPU_query_support", NULL, vb_fail(MPI_ERR_ARG, "is_supported is NULL"));
    *is_supported = false;
    return MPI_SUCCESS;
}
VB_PROFILED(MPIX_GPU_query_support);
