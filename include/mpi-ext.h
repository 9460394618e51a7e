/* Verbena's extensions to MPI, under the names of Open MPI and MPICH. */
#ifndef VERBENA_MPI_EXT_H
#define VERBENA_MPI_EXT_H

#include "mpi.h"

#ifdef __cplusplus
extern "C" {
#endif

/* mpi.h declares the functions for fault tolerance (ULFM). Programs for Open MPI test for them with these. */
#define OMPI_HAVE_MPI_EXT_FTMPI 1
#define OMPI_HAVE_MPIX_COMM_GET_FAILED 1
#define OMPI_HAVE_MPIX_COMM_ACK_FAILED 1
#define OMPI_HAVE_MPIX_COMM_ISHRINK 1

/* 1 if the library was built to accept buffers in the memory of such a GPU. */
#define MPIX_CUDA_AWARE_SUPPORT 0
#define MPIX_ROCM_AWARE_SUPPORT 0
#define MPIX_HIP_AWARE_SUPPORT 0
#define MPIX_ZE_AWARE_SUPPORT 0

/* Each returns 1 if the library that is running accepts them, and may be called at any time. */
int MPIX_Query_cuda_support(void);
int MPIX_Query_rocm_support(void);
int MPIX_Query_hip_support(void);
int MPIX_Query_ze_support(void);

/* The same, for one of these values of gpu_type. No other is supported. */
#define MPIX_GPU_SUPPORT_CUDA 0
#define MPIX_GPU_SUPPORT_ZE 1
#define MPIX_GPU_SUPPORT_HIP 2
int MPIX_GPU_query_support(int gpu_type, int *is_supported);

/* The profiling interface */
int PMPIX_Query_cuda_support(void);
int PMPIX_Query_rocm_support(void);
int PMPIX_Query_hip_support(void);
int PMPIX_Query_ze_support(void);
int PMPIX_GPU_query_support(int gpu_type, int *is_supported);

#ifdef __cplusplus
}
#endif

#endif
