stewardd_SOURCES += \
	tools/agent/agent.h \
	tools/agent/audit_writer.c tools/agent/audit_writer.h \
	tools/agent/budget_watch.c tools/agent/budget_watch.h \
	tools/agent/connection.c tools/agent/connection.h \
	tools/agent/controller_state.c tools/agent/controller_state.h \
	tools/agent/ctld_worker.c tools/agent/ctld_worker.h \
	tools/agent/database_state.c tools/agent/database_state.h \
	tools/agent/dbd_worker.c tools/agent/dbd_worker.h \
	tools/agent/federation.c tools/agent/federation.h \
	tools/agent/health.c tools/agent/health.h \
	tools/agent/main.c \
	tools/agent/member_watch.c tools/agent/member_watch.h \
	tools/agent/pending_enrollments.c tools/agent/pending_enrollments.h \
	tools/agent/plugin_link.c tools/agent/plugin_link.h \
	tools/agent/policy_watch.c tools/agent/policy_watch.h \
	tools/agent/queries.c tools/agent/queries.h \
	tools/agent/recheck.c tools/agent/recheck.h \
	tools/agent/schedule.c \
	tools/agent/scheduler.c tools/agent/scheduler.h \
	tools/agent/server.c tools/agent/server.h \
	tools/agent/stranded_watch.c tools/agent/stranded_watch.h \
	tools/agent/task.c tools/agent/task.h \
	tools/agent/uid_watch.c tools/agent/uid_watch.h

unit_tests += tests/unit/health_test
tests_unit_health_test_SOURCES = tests/unit/health_test.c tools/agent/health.c tools/agent/plugin_link.c
unit_tests += tests/unit/hung_worker_test
tests_unit_hung_worker_test_SOURCES = tests/unit/hung_worker_test.c tools/agent/database_state.c \
	tools/agent/controller_state.c tools/agent/scheduler.c tools/agent/task.c tools/agent/health.c \
	tools/agent/plugin_link.c
tests_unit_hung_worker_test_LDADD = libtestkit.a $(tools_libs) $(CMOCKA_LIBS)
unit_tests += tests/unit/scheduler_test
tests_unit_scheduler_test_SOURCES = tests/unit/scheduler_test.c tools/agent/scheduler.c \
	tools/agent/task.c tools/agent/health.c tools/agent/plugin_link.c

# For tests/e2e/faults_*.bats, which build the name service module themselves.
probes += tests/probes/faulty_link tests/probes/flood
tests_probes_faulty_link_LDADD = libcommon.a libguest.la
tests_probes_flood_LDADD = $(SLURM_LIBS)
EXTRA_DIST += tests/probes/nss_faulty.c tests/probes/nss_hang.c
