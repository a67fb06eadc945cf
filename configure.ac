AC_INIT([steward], [1.0.0])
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
	for folder in "$with_slurm/lib64" "$with_slurm/lib/$($CC -print-multiarch 2>/dev/null)"; do
		AS_IF([test -e "$folder/libslurm.so"], [slurm_libdir=${folder%/}])
	done
	dnl Naming /usr/include again would change the order of the compiler's own folders.
	AS_IF([test "${with_slurm%/}" != /usr], [
		SLURM_CPPFLAGS="-isystem $with_slurm/include"
		SLURM_LIBS="-L$slurm_libdir -Wl,-rpath,$slurm_libdir"])
])
dnl Slurm's plugins take some functions from the program: see tools/slurm/unexported.c.
SLURM_LIBS="$SLURM_LIBS -lslurm -Wl,--export-dynamic,--undefined=slurmdbd_msg_type_2_str"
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
AC_COMPUTE_INT([slurm_number], [SLURM_VERSION_NUMBER], [[#include <slurm/slurm_version.h>]])
slurm_release=$(printf %d.%02d $((slurm_number >> 16)) $((slurm_number >> 8 & 255)))

dnl Only the linker knows which libslurm it takes: the compiler does not look in /usr/local/lib.
AC_LANG_CONFTEST([AC_LANG_PROGRAM()])
libslurm=$($CC $CFLAGS $LDFLAGS -o conftest conftest.c $LIBS -Wl,--trace 2>/dev/null |
	sed -n 's|^[[^/]]*\(/.*/libslurm\.so\).*|\1|p' | sed 1q)
rm -f conftest conftest.c
AS_IF([test ! -f "$libslurm"], [AC_MSG_ERROR([cannot tell where libslurm.so is: give --with-slurm])])
CPPFLAGS=$saved_CPPFLAGS LIBS=$saved_LIBS

dnl Slurm's defaults are in no header, but the library holds them as strings. The folder need not exist on a machine
dnl that only builds. A library that was moved since it was built has its plugins beside it.
libslurm_string() {
	tr '\0' '\n' <"$libslurm" | LC_ALL=C grep -aEx "$[]1" | grep -v '^/\(var/\)\?run/' | sed 1q
}
slurm_libdir=$(realpath -s "${libslurm%/*}")
dnl On RHEL the dynamic linker does not look there.
AS_CASE([$with_slurm:$slurm_libdir], [yes:/usr/local/*], [SLURM_LIBS="$SLURM_LIBS -Wl,-rpath,$slurm_libdir"])
slurm_plugindir=$(libslurm_string '/[[[:graph:]]]*/lib[[[:graph:]]]*/slurm(-wlm)?')
AS_IF([test -z "$slurm_plugindir" || test ! "${slurm_plugindir%/*}" -ef "$slurm_libdir"],
	[slurm_plugindir=$slurm_libdir/slurm])
dnl The prefix may be a link that will lead to the next release.
AS_IF([test "x$with_slurm" != xyes], [slurm_plugindir=$slurm_libdir/${slurm_plugindir##*/}])
AC_DEFINE_UNQUOTED([SLURM_DEFAULT_PLUGIN_DIR], ["$slurm_plugindir"], [PluginDir where slurm.conf has none.])
AC_DEFINE_UNQUOTED([SLURM_DEFAULT_CONF], ["$(libslurm_string '/[[[:graph:]]]*/slurm\.conf')"],
	[Where Slurm looks for slurm.conf.])

AC_ARG_WITH([plugindir],
	[AS_HELP_STRING([--with-plugindir=DIR], [where the plugins go (default: Slurm's own plugin folder)])],
	[plugindir=$withval], [plugindir=$slurm_plugindir])
AC_SUBST([plugindir])
AS_IF([test "$bindir" = "$libexecdir"],
	[AC_MSG_ERROR([--bindir and --libexecdir must differ: each gets a program named steward])])

dnl Before glibc 2.34, dlopen is in a library of its own.
AC_CHECK_FUNC([dladdr], [], [AC_SUBST([DL_LIBS], [-ldl])])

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
AC_MSG_NOTICE([steward is for Slurm $slurm_release, and its plugins go to $plugindir])
