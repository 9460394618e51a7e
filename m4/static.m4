# VB_STATIC: takes --enable-static over from libtool, so it comes before LT_INIT. See static.mk.
AC_DEFUN([VB_STATIC], [
AS_IF([test "$enable_shared" = no], [AC_MSG_ERROR(m4_normalize([
      the shared libraries cannot be left out, since the other ABIs and the tools need them.
      --enable-static adds static ones.]))])
with_static=${enable_static:-no}
enable_static=no
AM_CONDITIONAL([WITH_STATIC], [test "$with_static" != no])
AC_CHECK_TOOL([OBJCOPY], [objcopy])
AS_IF([test "$with_static" != no && test -z "$OBJCOPY"], [AC_MSG_ERROR([--enable-static needs objcopy])])
])
