! Fails or hangs as the argument says. The tests find a line by the name in its comment.
module solver
    use mpi_f08
    implicit none
contains
    subroutine step(how, rank)
        character(*), intent(in) :: how
        integer, intent(in) :: rank
        integer :: value

        value = 0
        if (how == "error") call MPI_Send(value, 1, MPI_INTEGER, 99, 0, MPI_COMM_WORLD) ! error
        if (how == "abort") call MPI_Abort(MPI_COMM_WORLD, 3) ! abort
        if (how == "crash") call abort()
        print "(a, i0, a, i0)", "ready ", rank, " ", getpid()
        flush (6)
        call MPI_Recv(value, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE) ! receive
        print *, value
    end subroutine
end module

program faults
    use solver
    implicit none
    character(8) :: how
    integer :: rank

    call get_command_argument(1, how)
    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call step(how, rank) ! program
    call MPI_Finalize()
end program
