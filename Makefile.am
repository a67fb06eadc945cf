# One non-recursive build. Each folder lists its own files in a local.mk.
ACLOCAL_AMFLAGS = -I m4
AM_DEFAULT_SOURCE_EXT = .c

AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(top_srcdir) $(SLURM_CPPFLAGS) \
	$(JSON_CFLAGS) $(MUNGE_CFLAGS) $(SMARTCOLS_CFLAGS) $(CMOCKA_CFLAGS) -DCMOCKA_DISABLE_DEPRECATION_WARNINGS \
	-DSTEWARD_BINDIR='"$(bindir)"' -DSTEWARD_LIBEXECDIR='"$(libexecdir)"'
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden -fstack-protector-strong \
	-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wold-style-definition -Wwrite-strings -Wcast-qual -Wundef -Wvla $(WERROR)

# libguest is the part of common/ that runs inside Slurm's own programs: it never exits.
noinst_LTLIBRARIES = libguest.la
noinst_LIBRARIES = libcommon.a libtools.a
libguest_la_SOURCES =
libcommon_a_SOURCES =
libtools_a_SOURCES =
tools_libs = libtools.a libcommon.a libclient.la libguest.la $(SLURM_LIBS) $(JSON_LIBS) $(MUNGE_LIBS) -lm

# What users run is tools/launcher/steward, which runs this one.
libexec_PROGRAMS = steward
steward_SOURCES =
steward_LDADD = $(tools_libs) $(SMARTCOLS_LIBS)

libexec_PROGRAMS += stewardd
stewardd_SOURCES =
stewardd_LDADD = $(tools_libs)

plugin_LTLIBRARIES =

# A unit test is one file, tests/unit/NAME_test.c, and one line in its subject's local.mk.
# Probes are programs that end-to-end tests run inside the sandbox.
unit_tests =
thread_tests =
probes =
LDADD = libtestkit.a libcommon.a libguest.la $(CMOCKA_LIBS) -lm
check_LIBRARIES = libtestkit.a
libtestkit_a_SOURCES =
if HAVE_CMOCKA
check_PROGRAMS = $(unit_tests) $(thread_tests) $(probes)
TESTS = $(unit_tests) $(thread_tests)
else
check-local:
	@echo "make check needs cmocka: install libcmocka-dev or libcmocka-devel" >&2; exit 1
endif

# For a ThreadSanitizer build: only the tests that use threads.
.PHONY: check-threads
check-threads:
	$(MAKE) $(AM_MAKEFLAGS) check-TESTS check_PROGRAMS='$(thread_tests)' TESTS='$(thread_tests)'

EXTRA_DIST = autogen.sh
CLEANFILES =

include common/access/local.mk
include common/base/local.mk
include common/budget/local.mk
include common/caps/local.mk
include common/client/local.mk
include common/import/local.mk
include common/limits/local.mk
include common/plan/local.mk
include common/policy/local.mk
include common/replay/local.mk
include common/site/local.mk
include common/snapshot/local.mk
include common/state/local.mk
include common/waiting/local.mk
include common/wire/local.mk
include contrib/local.mk
include docs/local.mk
include plugins/decide/local.mk
include plugins/job_submit/local.mk
include plugins/loader/local.mk
include plugins/spank/local.mk
include tests/bench/local.mk
include tools/agent/local.mk
include tools/client/local.mk
include tools/command/local.mk
include tools/launcher/local.mk
include tools/nss/local.mk
include tools/report/local.mk
include tools/slurm/local.mk
include tools/write/local.mk
