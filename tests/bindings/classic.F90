! The interface with integers for handles. The tests define HEADER to use mpif.h, and not the module.
! They define ABI_ompi for Open MPI 4's, which lacks MPI_UB and what MPI 4.0 added.
module checks
#ifndef HEADER
  use mpi
#endif
  implicit none
#ifdef HEADER
  include 'mpif.h'
#endif
  integer :: rank, ranks, ierror, calls

contains

  subroutine check(condition, what)
    logical :: condition
    character(*) :: what
    if (condition) return
    print *, 'FAIL: ', what
    error stop 1
  end subroutine

  subroutine messages()
    integer :: status(MPI_STATUS_SIZE), statuses(MPI_STATUS_SIZE, 3), requests(3), indices(3), count, got
    requests = MPI_REQUEST_NULL
    call MPI_Irecv(got, 1, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, requests(3), ierror)
    call MPI_Send(rank, 1, MPI_INTEGER, mod(rank + 1, ranks), 9, MPI_COMM_WORLD, ierror)
    call MPI_Waitany(3, requests, count, status, ierror)
    call check(count == 3 .and. all(requests == MPI_REQUEST_NULL), 'Waitany counts from 1')
    call check(status(MPI_SOURCE) == got .and. status(MPI_TAG) == 9, 'status')
    call MPI_Get_count(status, MPI_BYTE, count, ierror)
    call check(count == 4, 'count')
    call MPI_Waitany(3, requests, count, MPI_STATUS_IGNORE, ierror)
    call check(count == MPI_UNDEFINED, 'Waitany on nothing')
    call MPI_Irecv(got, 1, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_WORLD, requests(2), ierror)
    call MPI_Waitsome(3, requests, count, indices, statuses, ierror)
    call check(count == 1 .and. indices(1) == 2 .and. statuses(MPI_SOURCE, 1) == MPI_PROC_NULL, 'Waitsome')
    call MPI_Waitall(3, requests, MPI_STATUSES_IGNORE, ierror)
    call check(all(MPI_STATUS_IGNORE == 0) .and. all(MPI_STATUSES_IGNORE == 0), 'ignored statuses')
  end subroutine

  subroutine add(in, inout, length, datatype)
    integer :: length, datatype, in(length), inout(length)
    call check(datatype == MPI_INTEGER, 'the datatype of an operator')
    inout = inout + in
  end subroutine

  subroutine collectives()
    integer :: op, one, i, values(ranks), places(ranks), ones(ranks), types(ranks), absolute
    integer(MPI_ADDRESS_KIND) :: address(1)
    integer, volatile :: shared
    one = 1
    call MPI_Op_create(add, .true., op, ierror)
    call MPI_Allreduce(MPI_IN_PLACE, one, 1, MPI_INTEGER, op, MPI_COMM_WORLD, ierror)
    call MPI_Op_free(op, ierror)
    call check(one == ranks .and. op == MPI_OP_NULL, 'Allreduce in place')

    values = rank
    places = [(4 * i, i = 0, ranks - 1)]
    ones = 1
    types = MPI_INTEGER
    call MPI_Alltoallw(MPI_IN_PLACE, ones, places, types, values, ones, places, types, MPI_COMM_WORLD, ierror)
    call check(all(4 * values == places), 'Alltoallw')

    shared = rank + 5
    call MPI_Get_address(shared, address(1), ierror)
    call MPI_Type_create_struct(1, ones, address, types, absolute, ierror)
    call MPI_Type_commit(absolute, ierror)
    call MPI_Bcast(MPI_BOTTOM, 1, absolute, 0, MPI_COMM_WORLD, ierror)
    call MPI_Type_free(absolute, ierror)
    call check(shared == 5, 'MPI_BOTTOM')
  end subroutine

  subroutine strings()
    character(MPI_MAX_OBJECT_NAME) :: name
    character(8) :: value
    integer :: info, length
    logical :: flag
    call MPI_Comm_set_name(MPI_COMM_SELF, ' me  ', ierror)
    name = repeat('x', len(name))
    call MPI_Comm_get_name(MPI_COMM_SELF, name, length, ierror)
    call check(name == ' me' .and. length == 3, 'a name keeps its indent')
    call MPI_Info_create(info, ierror)
    call MPI_Info_set(info, '  key ', ' a value ', ierror)
    value = 'as it is'
    call MPI_Info_get(info, 'other', 8, value, flag, ierror)
    call check(.not. flag .and. value == 'as it is', 'an absent key')
#ifndef ABI_ompi
    length = 3
    call MPI_Info_get_string(info, 'key', length, value, flag, ierror)
    call check(flag .and. value == 'a v' .and. length == 7, 'a value that is cut short')
#endif
    call MPI_Info_free(info, ierror)
  end subroutine

  subroutine copy(comm, keyval, state, original, result, keep, code)
    integer :: comm, keyval, code
    integer(MPI_ADDRESS_KIND) :: state, original, result
    logical :: keep
    keep = comm == MPI_COMM_WORLD .and. keyval /= MPI_KEYVAL_INVALID
    result = original + state
    code = MPI_SUCCESS
  end subroutine

  subroutine attributes()
    integer(MPI_ADDRESS_KIND), parameter :: big = 2_MPI_ADDRESS_KIND**40
    integer(MPI_ADDRESS_KIND) :: value
    integer :: wide, narrow, comm, small
    logical :: flag
    call MPI_Comm_create_keyval(copy, MPI_COMM_NULL_DELETE_FN, wide, big, ierror)
    call MPI_Keyval_create(MPI_DUP_FN, MPI_NULL_DELETE_FN, narrow, 0, ierror)
    call MPI_Comm_set_attr(MPI_COMM_WORLD, wide, big, ierror)
    call MPI_Attr_put(MPI_COMM_WORLD, narrow, -3, ierror)
    call MPI_Comm_dup(MPI_COMM_WORLD, comm, ierror)
    call MPI_Comm_get_attr(comm, wide, value, flag, ierror)
    call check(flag .and. value == 2 * big, 'a copied attribute')
    call MPI_Comm_get_attr(comm, narrow, value, flag, ierror)
    call check(flag .and. value == -3, 'a narrow attribute keeps its sign')
    call MPI_Attr_get(MPI_COMM_WORLD, MPI_IO, small, flag, ierror)
    call check(flag .and. small == MPI_ANY_SOURCE, 'a predefined attribute')
    call MPI_Comm_free(comm, ierror)
  end subroutine

  subroutine listen(comm, code)
    integer :: comm, code
    if (comm == MPI_COMM_WORLD .and. code == MPI_ERR_ROOT) calls = calls + 1
  end subroutine

  subroutine errors_and_old_names()
    integer :: handler, code, type, extent
    calls = 0
    call MPI_Errhandler_create(listen, handler, ierror)
    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler, ierror)
    call MPI_Bcast(extent, 1, MPI_INTEGER, ranks, MPI_COMM_WORLD, code)
    call check(calls == 1 .and. code == MPI_ERR_ROOT, 'an error handler')
#ifdef ABI_ompi
    call MPI_Type_struct(2, [1, 1], [0, 8], [MPI_INTEGER, MPI_INTEGER], type, ierror)
#else
    call MPI_Type_struct(2, [1, 1], [0, 12], [MPI_INTEGER, MPI_UB], type, ierror)
#endif
    call MPI_Type_extent(type, extent, ierror)
    call check(extent == 12 .and. MPI_Wtick() > 0, 'the names of MPI-1')
  end subroutine

  subroutine topologies()
    integer :: comm, in, out
    logical :: weighted
    call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, [rank], MPI_UNWEIGHTED, 1, [rank], MPI_UNWEIGHTED, &
                                        MPI_INFO_NULL, .false., comm, ierror)
    call MPI_Dist_graph_neighbors_count(comm, in, out, weighted, ierror)
    call check(in == 1 .and. .not. weighted, 'MPI_UNWEIGHTED')
  end subroutine

end module

program classic
  use checks
  implicit none
  character(MPI_MAX_LIBRARY_VERSION_STRING) :: version
  integer :: length

  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierror)
  call messages()
  call collectives()
  call strings()
  call attributes()
  call topologies()
  call errors_and_old_names()
  call MPI_Get_library_version(version, length, ierror)
  if (rank == 0) print '(a, 1x, a)', version(:7), 'passed'
  call MPI_Finalize(ierror)
end program
