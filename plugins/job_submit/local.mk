# The parts that need no Slurm stand apart, so that unit tests can link them.
noinst_LTLIBRARIES += libhookstate.la
libhookstate_la_SOURCES = \
	plugins/job_submit/cache.c plugins/job_submit/cache.h \
	plugins/job_submit/queue.c plugins/job_submit/queue.h \
	plugins/job_submit/waiters.c plugins/job_submit/waiters.h

plugin_LTLIBRARIES += job_submit_steward_impl.la
job_submit_steward_impl_la_SOURCES = \
	plugins/job_submit/agent_process.c plugins/job_submit/agent_process.h \
	plugins/job_submit/plugin_state.c plugins/job_submit/plugin_state.h \
	plugins/job_submit/compat.h \
	plugins/job_submit/description.c plugins/job_submit/description.h \
	plugins/job_submit/entry.c \
	plugins/job_submit/hook.c plugins/job_submit/hook.h \
	plugins/job_submit/relay.c plugins/job_submit/relay.h \
	plugins/job_submit/supervisor.c plugins/job_submit/supervisor.h
job_submit_steward_impl_la_LIBADD = libhookstate.la libguest.la
# -z now: a missing symbol fails at load, not in the middle of a job.
job_submit_steward_impl_la_LDFLAGS = -module -avoid-version -Wl,-z,now \
	-Wl,--version-script=$(srcdir)/plugins/job_submit/exports.map
EXTRA_DIST += plugins/job_submit/exports.map

thread_tests += tests/unit/lock_free_test
tests_unit_lock_free_test_LDADD = libhookstate.la $(LDADD)
unit_tests += tests/unit/waiters_test
tests_unit_waiters_test_LDADD = libhookstate.la $(LDADD)
unit_tests += tests/unit/relay_test
tests_unit_relay_test_SOURCES = tests/unit/relay_test.c plugins/job_submit/plugin_state.c \
	plugins/job_submit/relay.c
# Flags of its own give it objects apart from the plugin's.
tests_unit_relay_test_CPPFLAGS = $(AM_CPPFLAGS)
tests_unit_relay_test_LDADD = libhookstate.la $(LDADD) $(SLURM_LIBS)
