! What mpi_f08 of MPI 3.1 has beyond the module mpi, but for array sections: typed handles and statuses,
! optional errors, and callbacks that take them. It is built with the modules of other MPIs.
module callbacks
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none
  integer :: last_error = MPI_SUCCESS

contains

  subroutine check(condition, what)
    logical :: condition
    character(*) :: what
    if (condition) return
    print *, 'FAIL: ', what
    error stop 1
  end subroutine

  subroutine add(in, inout, length, datatype)
    type(c_ptr), value :: in, inout
    integer :: length
    type(MPI_Datatype) :: datatype
    integer, pointer :: a(:), b(:)
    call check(datatype == MPI_INTEGER, 'the type of an operand')
    call c_f_pointer(in, a, [length])
    call c_f_pointer(inout, b, [length])
    b = a + b
  end subroutine

  subroutine note(comm, code)
    type(MPI_Comm) :: comm
    integer :: code
    call check(comm == MPI_COMM_SELF, 'the communicator of an error')
    call MPI_Error_class(code, last_error)
  end subroutine
end module

program typed
  use callbacks
  implicit none
  integer :: rank, ranks

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call messages()
  call reductions()
  call errors_and_attributes()
  call strings_and_sizes()
  if (rank == 0) print '(a)', 'passed'
  call MPI_Finalize()

contains

  subroutine messages()
    type(MPI_Request) :: requests(3)
    type(MPI_Status) :: statuses(3), status
    type(MPI_Datatype) :: absolute
    integer, asynchronous, volatile :: got(2)
    integer(MPI_ADDRESS_KIND) :: address(1)
    integer :: count, left

    left = modulo(rank - 1, ranks)
    requests(1) = MPI_REQUEST_NULL
    call MPI_Irecv(got, 2, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, requests(2))
    call MPI_Isend(rank, 1, MPI_INTEGER, mod(rank + 1, ranks), 9, MPI_COMM_WORLD, requests(3))
    call MPI_Waitall(3, requests, statuses)
    call MPI_Get_count(statuses(2), MPI_BYTE, count)
    call check(statuses(2)%MPI_SOURCE == left .and. statuses(2)%MPI_TAG == 9 .and. count == 4, 'statuses')
    call check(got(1) == left .and. requests(2) == MPI_REQUEST_NULL, 'requests')
    call MPI_Waitall(3, requests, MPI_STATUSES_IGNORE)
    call MPI_Recv(got, 1, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_WORLD, status)
    call check(status%MPI_SOURCE == MPI_PROC_NULL .and. status%MPI_TAG == MPI_ANY_TAG, 'a null process')

    call MPI_Get_address(got(2), address(1))
    call MPI_Type_create_struct(1, [1], address, [MPI_INTEGER], absolute)
    call MPI_Type_commit(absolute)
    call MPI_Sendrecv(ranks, 1, MPI_INTEGER, 0, 0, MPI_BOTTOM, 1, absolute, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE)
    call MPI_F_sync_reg(got)
    call MPI_Type_free(absolute)
    call check(got(2) == ranks .and. absolute == MPI_DATATYPE_NULL, 'MPI_BOTTOM')
  end subroutine

  subroutine reductions()
    type(MPI_Op) :: op
    type(MPI_Comm) :: ring
    integer :: sums(2), in, out
    logical :: weighted

    sums = [1, rank]
    call MPI_Op_create(add, .true., op)
    call MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_INTEGER, op, MPI_COMM_WORLD)
    call check(all(sums == [ranks, ranks * (ranks - 1) / 2]) .and. op /= MPI_SUM, 'an operator')
    call MPI_Op_free(op)
    call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, [rank], MPI_UNWEIGHTED, 1, [rank], MPI_UNWEIGHTED, &
                                        MPI_INFO_NULL, .false., ring)
    call MPI_Dist_graph_neighbors_count(ring, in, out, weighted)
    call check(in == 1 .and. out == 1 .and. .not. weighted, 'MPI_UNWEIGHTED')
    call MPI_Comm_free(ring)
  end subroutine

  subroutine errors_and_attributes()
    type(MPI_Errhandler) :: handler
    type(MPI_Comm) :: copy
    integer(MPI_ADDRESS_KIND) :: value
    integer :: ierror, keyval
    logical :: found

    call MPI_Comm_create_errhandler(note, handler)
    call MPI_Comm_set_errhandler(MPI_COMM_SELF, handler)
    call MPI_Send(rank, 1, MPI_INTEGER, 5, 0, MPI_COMM_SELF, ierror)
    call check(ierror == MPI_ERR_RANK .and. last_error == MPI_ERR_RANK, 'an error handler')
    call MPI_Errhandler_free(handler)

    value = 42
    call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, keyval, value)
    call MPI_Comm_set_attr(MPI_COMM_WORLD, keyval, value)
    call MPI_Comm_dup(MPI_COMM_WORLD, copy)
    value = 0
    call MPI_Comm_get_attr(copy, keyval, value, found)
    call check(found .and. value == 42, 'a copied attribute')
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, value, found)
    call check(found .and. value >= 32767, 'a predefined attribute')
    call MPI_Comm_free(copy)
  end subroutine

  subroutine strings_and_sizes()
    character(MPI_MAX_OBJECT_NAME) :: name
    complex(kind(0d0)) :: matrix(2, 2)
    integer :: length

    call MPI_Comm_get_name(MPI_COMM_WORLD, name, length)
    call check(name == 'MPI_COMM_WORLD' .and. length == 14, 'a name')
    call MPI_Sizeof(matrix, length)
    call check(length == 16 .and. MPI_Wtick() > 0 .and. MPI_Wtime() >= 0, 'sizes and times')
    call check(MPI_Aint_diff(MPI_Aint_add(8_MPI_ADDRESS_KIND, 4_MPI_ADDRESS_KIND), 2_MPI_ADDRESS_KIND) == 10, &
               'addresses')
  end subroutine
end program
