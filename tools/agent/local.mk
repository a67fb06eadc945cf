stewardd_SOURCES += \
	tools/agent/applicant.h \
	tools/agent/channel.c tools/agent/channel.h \
	tools/agent/clerk.c tools/agent/clerk.h \
	tools/agent/comparison.c tools/agent/comparison.h \
	tools/agent/connection.c tools/agent/connection.h \
	tools/agent/desk.c tools/agent/desk.h \
	tools/agent/echo.c tools/agent/echo.h \
	tools/agent/edition.c tools/agent/edition.h \
	tools/agent/listener.c tools/agent/listener.h \
	tools/agent/federation.c tools/agent/federation.h \
	tools/agent/health.c tools/agent/health.h \
	tools/agent/judge.c tools/agent/judge.h \
	tools/agent/keepsake.c tools/agent/keepsake.h \
	tools/agent/link.c tools/agent/link.h \
	tools/agent/main.c \
	tools/agent/news.c tools/agent/news.h \
	tools/agent/policy_watch.c tools/agent/policy_watch.h \
	tools/agent/recheck.c tools/agent/recheck.h \
	tools/agent/queries.c tools/agent/queries.h \
	tools/agent/roster.c tools/agent/roster.h \
	tools/agent/scribe.c tools/agent/scribe.h \
	tools/agent/server.c tools/agent/server.h \
	tools/agent/file_stamp.c tools/agent/file_stamp.h \
	tools/agent/uid_watch.c tools/agent/uid_watch.h \
	tools/agent/watcher.c tools/agent/watcher.h

unit_tests += tests/unit/echo_test tests/unit/health_test
tests_unit_echo_test_SOURCES = tests/unit/echo_test.c tools/agent/echo.c
tests_unit_echo_test_LDADD = libtestkit.a $(stewardd_LDADD) $(CMOCKA_LIBS)
tests_unit_health_test_SOURCES = tests/unit/health_test.c tools/agent/health.c

# For tests/e2e/faults_*.bats, which build the name service module themselves.
probes += tests/probes/faulty_link tests/probes/flood
tests_probes_faulty_link_LDADD = libcommon.a libguest.la
tests_probes_flood_LDADD = $(SLURM_LIBS)
EXTRA_DIST += tests/probes/nss_hang.c
