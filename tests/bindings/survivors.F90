! The last of three ranks dies, and the others recover. It uses mpif.h under HEADER, mpi_f08 under MODERN, and
! otherwise the module mpi. FIRST_CLASS stands for the constants of an MPI whose mpif.h lacks them.
#ifdef MODERN
#define HANDLE(name) type(name)
#define ERROR_IN(statuses) statuses(1)%MPI_ERROR
#else
#define HANDLE(name) integer
#define ERROR_IN(statuses) statuses(MPI_ERROR, 1)
#endif
program survivors
#if defined MODERN
  use mpi_f08
  use mpi_f08_ext
#elif !defined HEADER
  use mpi
  use mpi_ext
#endif
  implicit none
#ifdef HEADER
  include 'mpif.h'
#ifdef FIRST_CLASS
  integer, parameter :: MPIX_ERR_PROC_FAILED = FIRST_CLASS, MPIX_ERR_PROC_FAILED_PENDING = FIRST_CLASS + 1
  integer, parameter :: MPIX_ERR_REVOKED = FIRST_CLASS + 2
#else
  include 'mpif-ext.h'
#endif
#endif
#ifdef MODERN
  type(MPI_Status) :: statuses(1)
#else
  integer :: statuses(MPI_STATUS_SIZE, 1)
#endif
  HANDLE(MPI_Comm) :: comm
  HANDLE(MPI_Request) :: requests(1)
  integer :: rank, ierror

  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  call MPI_Comm_dup(MPI_COMM_WORLD, comm, ierror)
  call MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN, ierror)
#ifndef FIRST_CLASS
  call read_attribute()
#endif
  call receive_across_a_death()
  call list_the_dead()
  call revoke()
  call shrink()
  call MPI_Finalize(ierror)
  if (rank == 0) print '(a)', 'passed'

contains

  subroutine check(condition, what)
    logical :: condition
    character(*) :: what
    if (condition) return
    print *, 'FAIL: ', what
    error stop 1
  end subroutine

#ifndef FIRST_CLASS
  subroutine read_attribute()
    integer(MPI_ADDRESS_KIND) :: tolerant
    logical :: found
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPIX_FT, tolerant, found, ierror)
    call check(found .and. tolerant == OMPI_HAVE_MPI_EXT_FTMPI, 'MPIX_FT')
  end subroutine
#endif

  ! A receive from any source is interrupted, stays active, and then gets its message.
  subroutine receive_across_a_death()
    integer, asynchronous :: got(4)
    integer :: flag, count
    got = 0
#ifdef MODERN
    call MPI_Irecv(got(1:4:2), 2, MPI_INTEGER, MPI_ANY_SOURCE, 0, comm, requests(1))
#else
    call MPI_Irecv(got, 2, MPI_INTEGER, MPI_ANY_SOURCE, 0, comm, requests(1), ierror)
#endif
    flag = 1
    call MPIX_Comm_agree(comm, flag, ierror)
    if (rank == 2) call kill(getpid(), 9)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE, ierror)
    call check(ierror == MPIX_ERR_PROC_FAILED_PENDING, 'the class of an interrupted receive')
    call MPI_Waitall(1, requests, statuses, ierror)
    call check(ierror == MPI_ERR_IN_STATUS, 'the class of MPI_Waitall')
    call check(ERROR_IN(statuses) == MPIX_ERR_PROC_FAILED_PENDING, 'the class in a status')
    call check(requests(1) /= MPI_REQUEST_NULL, 'the request stays')

    flag = not(2**rank)
    call MPIX_Comm_agree(comm, flag, ierror)
    call check(ierror == MPIX_ERR_PROC_FAILED .and. flag == not(3), 'a failed agreement sets its flag')
    call MPIX_Comm_ack_failed(comm, 3, count, ierror)
    call check(count == 1, 'the failures acknowledged')

    call MPI_Send([7, 8], 2, MPI_INTEGER, 1 - rank, 0, comm, ierror)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE, ierror)
    call check(ierror == MPI_SUCCESS .and. requests(1) == MPI_REQUEST_NULL, 'the receive ends')
#ifdef MODERN
    call check(all(got == [7, 0, 8, 0]), 'the section')
#else
    call check(all(got == [7, 8, 0, 0]), 'the message')
#endif
  end subroutine

  subroutine list_the_dead()
    HANDLE(MPI_Group) :: everyone, failed, acknowledged
    integer :: ranks(1), comparison
    call MPI_Comm_group(comm, everyone, ierror)
    call MPIX_Comm_get_failed(comm, failed, ierror)
    call MPI_Group_translate_ranks(failed, 1, [0], everyone, ranks, ierror)
    call MPIX_Comm_failure_ack(comm, ierror)
    call MPIX_Comm_failure_get_acked(comm, acknowledged, ierror)
    call MPI_Group_compare(failed, acknowledged, comparison, ierror)
    call check(ranks(1) == 2 .and. comparison == MPI_IDENT, 'the failed group')
  end subroutine

  subroutine revoke()
    integer, asynchronous :: flag
    logical :: revoked
    call MPIX_Comm_is_revoked(comm, revoked, ierror)
    call check(.not. revoked, 'not revoked yet')
    flag = not(2**rank)
    call MPIX_Comm_iagree(comm, flag, requests(1), ierror)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE, ierror)
    call check(ierror == MPI_SUCCESS .and. flag == not(3), 'the flag of a nonblocking agreement')
    if (rank == 0) call PMPIX_Comm_revoke(comm, ierror)
    call MPI_Probe(1 - rank, 0, comm, MPI_STATUS_IGNORE, ierror)
    call check(ierror == MPIX_ERR_REVOKED, 'the class after a revoke')
    call MPIX_Comm_is_revoked(comm, revoked, ierror)
    call check(revoked, 'revoked')
  end subroutine

  subroutine shrink()
    HANDLE(MPI_Comm) :: made(2)
    integer :: i, count
    call MPIX_Comm_shrink(comm, made(1), ierror)
    call MPIX_Comm_ishrink(comm, made(2), requests(1), ierror)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE, ierror)
    do i = 1, 2
      call MPI_Allreduce(1, count, 1, MPI_INTEGER, MPI_SUM, made(i), ierror)
      call check(ierror == MPI_SUCCESS .and. count == 2, 'the survivors')
    end do
  end subroutine
end program
