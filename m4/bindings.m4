# VB_BINDINGS: which of the optional bindings are built. It comes before LT_INIT.
AC_DEFUN([VB_BINDINGS], [
AC_ARG_ENABLE([mpich-abi],
              [AS_HELP_STRING([--disable-mpich-abi], [leave out the libraries for programs built for MPICH])])
AM_CONDITIONAL([WITH_MPICH_ABI], [test "$enable_mpich_abi" != no])

AC_ARG_ENABLE([ompi-abi],
              [AS_HELP_STRING([--disable-ompi-abi], [leave out the libraries for programs built for Open MPI])])
AM_CONDITIONAL([WITH_OMPI_ABI], [test "$enable_ompi_abi" != no])

AC_ARG_ENABLE([fortran], [AS_HELP_STRING([--disable-fortran], [leave out mpif.h, the modules and mpifort])])
AC_REQUIRE([AC_PROG_FC])
have_fortran=no
# A cross build that finds no Fortran compiler for its host is offered this machine's own.
AS_IF([test "$cross_compiling" = yes && test -n "$ac_ct_FC"], [],
      [test "$enable_fortran" != no && test -n "$FC"], [VB_CHECK_FORTRAN])
AS_IF([test "$enable_fortran" = yes && test $have_fortran = no],
      [AC_MSG_ERROR([the Fortran bindings need gfortran 9 or later, with 4-byte default integers])])
AS_IF([test -z "$enable_fortran" && test $have_fortran = no],
      [AC_MSG_WARN([gfortran 9 or later was not found: this build has no Fortran bindings])])
AM_CONDITIONAL([WITH_FORTRAN], [test $have_fortran = yes])
AC_DEFINE_UNQUOTED([HAVE_FORTRAN], [`test $have_fortran = yes && echo 1 || echo 0`], [Whether gfortran is used])
])

AC_DEFUN([VB_CHECK_FORTRAN], [
AC_LANG_PUSH([Fortran])
AC_MSG_CHECKING([whether $FC can pass any array to a procedure])
AC_COMPILE_IFELSE([AC_LANG_PROGRAM([], [[
      interface
        subroutine unchecked(a, b)
!GCC$ ATTRIBUTES NO_ARG_CHECK :: a
          type(*), dimension(*) :: a
          type(*), dimension(..) :: b
        end subroutine
      end interface
      integer, parameter :: four = 1 / merge(1, 0, bit_size(0) == 32)
      call unchecked(1.0, four)]])], [have_fortran=yes])
AC_MSG_RESULT([$have_fortran])

# Programs that include mpif.h pass buffers of several types to one procedure, which gfortran 10 refuses.
saved_flags=$FCFLAGS
FCFLAGS="$FCFLAGS -fallow-argument-mismatch"
AC_COMPILE_IFELSE([AC_LANG_PROGRAM([], [])], [AC_SUBST([FORTRAN_USER_FLAGS], [-fallow-argument-mismatch])])
FCFLAGS=$saved_flags
AC_LANG_POP([Fortran])

# The layout of array descriptors is in a header of the Fortran compiler's, which the C one may not look for.
descriptor_header=`$FC -print-file-name=include/ISO_Fortran_binding.h`
AS_IF([test -f "$descriptor_header"],
      [AC_CONFIG_LINKS([generated/ISO_Fortran_binding.h:$descriptor_header], [],
                       [descriptor_header='$descriptor_header'])],
      [have_fortran=no])
])
