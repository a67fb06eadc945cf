AC_INIT([steward], [0.1.0])
AC_CONFIG_SRCDIR([plugins/job_submit/local.mk])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

: "${AR_FLAGS=cr}" "${ARFLAGS=cr}"
AC_SUBST([ARFLAGS])
AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG

dnl STEWARD_MISSING(what, Debian package, RPM package)
AC_DEFUN([STEWARD_MISSING],
	[AC_MSG_ERROR([$1 is missing: install $2 (Debian, Ubuntu) or $3 (RHEL, Fedora)])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "x$enable_werror" = xyes], [AC_SUBST([WERROR], [-Werror])])

AC_ARG_WITH([slurm],
	[AS_HELP_STRING([--with-slurm=PREFIX], [where Slurm is installed, if not in the default paths])],
	[], [with_slurm=yes])
AS_IF([test "x$with_slurm" != xyes], [
	slurm_libdir=$with_slurm/lib
	AS_IF([test -e "$with_slurm/lib64/libslurm.so"], [slurm_libdir=$with_slurm/lib64])
	SLURM_CPPFLAGS="-isystem $with_slurm/include"
	SLURM_LIBS="-L$slurm_libdir -Wl,-rpath,$slurm_libdir"
], [slurm_libdir=$(dirname "$(realpath -s "$($CC -print-file-name=libslurm.so)")")])
dnl Slurm's accounting plugin takes a function from the program: see tools/slurm/compat.c.
SLURM_LIBS="$SLURM_LIBS -lslurm -Wl,--export-dynamic"
AC_SUBST([SLURM_CPPFLAGS])
AC_SUBST([SLURM_LIBS])

saved_CPPFLAGS=$CPPFLAGS saved_LIBS=$LIBS
CPPFLAGS="$SLURM_CPPFLAGS $CPPFLAGS" LIBS="$SLURM_LIBS $LIBS"
AC_CHECK_HEADER([slurm/slurmdb.h], [],
	[STEWARD_MISSING([slurm/slurmdb.h (see --with-slurm)], [libslurm-dev], [slurm-devel])])
AC_CHECK_FUNC([slurm_init], [],
	[STEWARD_MISSING([libslurm (see --with-slurm)], [libslurm-dev], [slurm-devel])])
AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[#include <slurm/slurm.h>
	_Static_assert(SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(22, 5, 0), "");]])],
	[], [AC_MSG_ERROR([steward needs Slurm 22.05 or later])])
CPPFLAGS=$saved_CPPFLAGS LIBS=$saved_LIBS

AC_ARG_WITH([plugindir],
	[AS_HELP_STRING([--with-plugindir=DIR], [where the plugins go (default: Slurm's own plugin folder)])],
	[plugindir=$withval], [
	plugindir=$slurm_libdir/slurm
	dnl Debian's folder, which a machine that only builds does not have. The library names it.
	AS_IF([grep -qsF "$slurm_libdir/slurm-wlm" "$slurm_libdir/libslurm.so"],
		[plugindir=$slurm_libdir/slurm-wlm])])
AC_SUBST([plugindir])

PKG_CHECK_MODULES([JSON], [json-c], [], [STEWARD_MISSING([json-c], [libjson-c-dev], [json-c-devel])])
PKG_CHECK_MODULES([MUNGE], [munge], [], [STEWARD_MISSING([libmunge], [libmunge-dev], [munge-devel])])
PKG_CHECK_MODULES([SMARTCOLS], [smartcols], [],
	[STEWARD_MISSING([libsmartcols], [libsmartcols-dev], [libsmartcols-devel])])

dnl Only "make check" needs cmocka, and only the manual pages need scdoc.
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes],
	[AC_MSG_WARN([make check needs cmocka: install libcmocka-dev or libcmocka-devel])])
AM_CONDITIONAL([HAVE_CMOCKA], [test "x$have_cmocka" = xyes])
AC_PATH_PROG([SCDOC], [scdoc])
AS_IF([test -z "$SCDOC"], [AC_MSG_WARN([the manual pages need scdoc: install scdoc])])
AM_CONDITIONAL([HAVE_SCDOC], [test -n "$SCDOC"])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
