"""mpi-ext.h, as programs that can use a GPU ask it whether to."""

import pytest

ASKS = """
#include <mpi-ext.h>
#include <stdio.h>
int main(void)
{
    int kinds[] = {MPIX_GPU_SUPPORT_CUDA, MPIX_GPU_SUPPORT_ZE, MPIX_GPU_SUPPORT_HIP};
#if MPIX_CUDA_AWARE_SUPPORT || MPIX_ROCM_AWARE_SUPPORT || MPIX_HIP_AWARE_SUPPORT || MPIX_ZE_AWARE_SUPPORT
#error "the header promises what the library lacks"
#endif
    printf("%d%d%d%d ", MPIX_Query_cuda_support(), MPIX_Query_rocm_support(), MPIX_Query_hip_support(),
           MPIX_Query_ze_support());
    MPI_Init(NULL, NULL);
    for (int i = 0; i < 3; i++) {
        int supported = -1;
        MPIX_GPU_query_support(kinds[i], &supported);
        printf("%d", supported);
    }
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    int error_class;
    MPI_Error_class(MPIX_GPU_query_support(kinds[0], NULL), &error_class);
    printf(" %s\\n", error_class == MPI_ERR_ARG ? "refused" : "accepted");
    return MPI_Finalize();
}
"""


@pytest.mark.parametrize("wrapper, language", [("mpicc", "c"), ("mpicxx", "c++")])
def test_every_query_for_gpu_support_answers_no(tree, tmp_path, wrapper, language):
    tree.run(wrapper, "-Wall", "-Wextra", "-Wundef", "-Werror", "-x", language, "-", input=ASKS, cwd=tmp_path)
    assert tree.run(tmp_path / "a.out").stdout == "0000 000 refused\n"
