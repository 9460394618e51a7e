// The C++ bindings that MPI-3 removed, as MPICH and Open MPI 4 still have them. It prints the number of ranks
// and the sum of their numbers from 1.
#include <cstdio>
#include <mpi.h>

#ifdef ABI_ompi
static void add(const void *in, void *inout, int count, const MPI::Datatype &type)
{
    for (int i = 0; i < count && type == MPI::INT; i++)
        static_cast<int *>(inout)[i] += static_cast<const int *>(in)[i];
}
#endif

int main(int argc, char **argv)
{
    MPI::Init(argc, argv);
    MPI::Intracomm comm = MPI::COMM_WORLD.Dup();
    MPI::Datatype pair = MPI::INT.Create_contiguous(2);
    int sum = comm.Get_rank() + 1;

#ifdef ABI_ompi
    MPI::Op op;
    op.Init(add, true);
    comm.Allreduce(MPI::IN_PLACE, &sum, 1, MPI::INT, op);
    op.Free();
#else
    comm.Allreduce(MPI::IN_PLACE, &sum, 1, MPI::INT, MPI::SUM);
#endif
    if (comm.Get_rank() == 0)
        std::printf("%d %d\n", comm.Get_size(), sum);
    pair.Free();
    comm.Free();
    MPI::Finalize();
    return pair == MPI::DATATYPE_NULL ? 0 : 1;
}
