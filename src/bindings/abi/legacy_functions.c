/* Functions that the standard ABI leaves out, and that the other ABIs export. */
#define VERBENA_TYPES_ONLY 1

#include "bindings/entry.h"

/* A status has one layout in all languages. */
VB_DEFINE(MPI_Status_c2f, const vb_user_status *from, vb_user_status *to)
{
    if (vb_status_is_absent(from) || vb_status_is_absent(to))
        return vb_fail_named("converting a status", NULL,
                             vb_fail(MPI_ERR_ARG, "it is NULL or MPI_STATUS_IGNORE"));
    *to = *from;
    return MPI_SUCCESS;
}
VB_ALIAS(MPI_Status_f2c, MPI_Status_c2f);
VB_ALIAS(MPI_Status_c2f08, MPI_Status_c2f);
VB_ALIAS(MPI_Status_f082c, MPI_Status_c2f);
VB_ALIAS(MPI_Status_f2f08, MPI_Status_c2f);
VB_ALIAS(MPI_Status_f082f, MPI_Status_c2f);

/* MPI-3 removed these. */

int PMPI_Type_get_extent(vb_user_handle datatype, MPI_Aint *lower_bound, MPI_Aint *extent);

VB_DEFINE(MPI_Type_extent, vb_user_handle datatype, MPI_Aint *extent)
{
    return PMPI_Type_get_extent(datatype, &(MPI_Aint){0}, extent);
}

VB_DEFINE(MPI_Type_lb, vb_user_handle datatype, MPI_Aint *lower_bound)
{
    return PMPI_Type_get_extent(datatype, lower_bound, &(MPI_Aint){0});
}

VB_DEFINE(MPI_Type_ub, vb_user_handle datatype, MPI_Aint *upper_bound)
{
    MPI_Aint lower_bound;
    int code = PMPI_Type_get_extent(datatype, &lower_bound, upper_bound);

    if (code == MPI_SUCCESS)
        *upper_bound += lower_bound;
    return code;
}
