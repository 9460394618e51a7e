/* Constants that the mpi.h of Debian's MPICH or Open MPI lacks, with the values that they have in our library
 * of that ABI. other_abis.py adds the types and functions. */
#define OMPI_OMIT_MPI1_COMPAT_DECLS 0
#include <mpi.h>

#ifdef OPEN_MPI
#define MPI_BUFFER_AUTOMATIC ((void *)2)
#define MPI_COMM_TYPE_HW_UNGUIDED 12
#define MPI_COMM_TYPE_HW_GUIDED 13
#define MPI_COMM_TYPE_RESOURCE_GUIDED 14
#define MPI_ERR_ABI 83
#define MPI_ERR_ERRHANDLER MPI_ERR_ARG
#define MPI_ERR_VALUE_TOO_LARGE 79
#define MPI_F_SOURCE 0
#define MPI_F_STATUS_SIZE 6
#define MPIX_ERR_PROC_FAILED 75
#define MPIX_ERR_PROC_FAILED_PENDING 76
#define MPIX_ERR_REVOKED 77
#define MPIX_FT 12

typedef enum {
    MPI_T_CB_REQUIRE_NONE,
    MPI_T_CB_REQUIRE_MPI_RESTRICTED,
    MPI_T_CB_REQUIRE_THREAD_SAFE,
    MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE
} MPI_T_cb_safety;
typedef enum { MPI_T_SOURCE_ORDERED, MPI_T_SOURCE_UNORDERED } MPI_T_source_order;

extern struct ompi_predefined_datatype_t ompi_mpi_complex4, ompi_mpi_lb, ompi_mpi_short_float, ompi_mpi_ub;
extern struct ompi_predefined_errhandler_t ompi_mpi_errors_abort;
extern struct ompi_predefined_instance_t ompi_mpi_instance_null;
#define MPI_COMPLEX4 ((MPI_Datatype)&ompi_mpi_complex4)
#define MPI_ERRORS_ABORT ((MPI_Errhandler)&ompi_mpi_errors_abort)
#define MPI_INTEGER16 ((MPI_Datatype)&ompi_mpi_integer16)
#define MPI_LB ((MPI_Datatype)&ompi_mpi_lb)
#define MPI_REAL2 ((MPI_Datatype)&ompi_mpi_real2)
#define MPI_SESSION_NULL ((MPI_Session)&ompi_mpi_instance_null)
#define MPI_UB ((MPI_Datatype)&ompi_mpi_ub)
#define MPIX_C_FLOAT16 ((MPI_Datatype)&ompi_mpi_short_float)
#else
#define MPI_BUFFER_AUTOMATIC ((void *)-2)
#define MPI_COMM_TYPE_RESOURCE_GUIDED 4
#define MPI_COMPLEX4 ((MPI_Datatype)0x4c00042e)
#define MPI_ERR_ABI 81
#define MPI_ERR_ERRHANDLER 80
#undef MPI_INTEGER16
#define MPI_INTEGER16 ((MPI_Datatype)0x4c001032)
#define MPI_LOGICAL8 ((MPI_Datatype)0x4c00084a)
#define MPI_REAL2 ((MPI_Datatype)0x4c000226)
#define MPIX_FT 0x6440000f
#endif
