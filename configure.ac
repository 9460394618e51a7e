AC_INIT([Verbena], [0.1.0], [], [verbena])
AC_CONFIG_AUX_DIR([tools/autotools])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
VB_BINDINGS
AM_PROG_AR
VB_STATIC
LT_INIT([disable-static pic-only])
AM_PATH_PYTHON([3.10], [], [PYTHON=:])
AM_CONDITIONAL([HAVE_PYTHON], [test "$PYTHON" != :])
AS_IF([test "$PYTHON" = : && test ! -d "$srcdir/pregenerated"],
      [AC_MSG_ERROR([building from a checkout needs Python 3.10 or later; a release tarball does not])])

PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.1])
PKG_CHECK_MODULES([PMIX], [pmix])
PKG_CHECK_EXISTS([pmix >= 3.2], [], [AC_MSG_ERROR(m4_normalize([
      PMIx $($PKG_CONFIG --modversion pmix) is too old: 3.2 or later is needed.
      To use another installation, put its lib/pkgconfig folder in PKG_CONFIG_PATH.]))])
PKG_CHECK_MODULES([LIBDW], [libdw])
AC_CHECK_HEADERS([valgrind/memcheck.h])
PKG_CHECK_MODULES([LIBEVENT], [libevent_core libevent_pthreads])

AC_ARG_WITH([verbs], [AS_HELP_STRING([--with-verbs],
            [insist on InfiniBand and RoCE support; by default it is built if rdma-core is found])])
have_verbs=no
AS_IF([test "$with_verbs" != no], [PKG_CHECK_MODULES([VERBS], [libibverbs librdmacm], [have_verbs=yes], [:])])
dnl The third number of libibverbs's version is rdma-core's. A cluster must not get a build without verbs unasked.
AS_IF([test $have_verbs = yes], [PKG_CHECK_EXISTS([libibverbs >= 1.14.36], [], [AC_MSG_ERROR(m4_normalize([
      libibverbs $($PKG_CONFIG --modversion libibverbs) is too old: rdma-core 36 or later is needed.
      Use --without-verbs to build without InfiniBand and RoCE.]))])])
AS_IF([test "$with_verbs,$have_verbs" = yes,no], [AC_MSG_ERROR([--with-verbs: $VERBS_PKG_ERRORS])])
AM_CONDITIONAL([HAVE_VERBS], [test $have_verbs = yes])
AS_IF([test $have_verbs = yes], [AC_DEFINE([HAVE_VERBS], [1], [rdma-core is available])])

PKG_CHECK_MODULES([CRITERION], [criterion], [have_criterion=yes], [have_criterion=no])
AM_CONDITIONAL([HAVE_CRITERION], [test $have_criterion = yes])

dnl The replay of collectives uses internals of this one version.
PKG_CHECK_MODULES([SIMGRID], [simgrid = 3.32], [have_simgrid=yes], [have_simgrid=no])
AM_CONDITIONAL([HAVE_SIMGRID], [test $have_simgrid = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_ARG_ENABLE([assertions], [AS_HELP_STRING([--enable-assertions], [check the library's invariants as it runs])])
AS_IF([test "$enable_assertions" = yes], [AC_SUBST([ASSERTIONS], [-DVB_ASSERTIONS])])

dnl mpirun and the libraries find each other by relative paths, so that the installed tree can be moved.
path_between() (test "$prefix" != NONE || prefix=$ac_default_prefix
                test "$exec_prefix" != NONE || exec_prefix=$prefix
                eval "realpath -ms --relative-to=\"$[1]\" \"$[2]\"")
bin_to_lib=$(path_between "$bindir" "$libdir")
lib_to_bin=$(path_between "$libdir" "$bindir")
AC_DEFINE_UNQUOTED([BIN_TO_LIB], ["$bin_to_lib"], [The path from bindir to libdir])
AC_DEFINE_UNQUOTED([LIB_TO_BIN], ["$lib_to_bin"], [The path from libdir to bindir])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AS_IF([test $have_verbs = no && test "$with_verbs" != no],
      [AC_MSG_WARN([rdma-core's headers were not found: this build has no InfiniBand or RoCE support])])
