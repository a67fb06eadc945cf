libtools_a_SOURCES += \
	tools/write/access.c tools/write/access.h \
	tools/write/additions.c tools/write/additions.h \
	tools/write/apply_lease.c tools/write/apply_lease.h \
	tools/write/audit_lines.c tools/write/audit_lines.h \
	tools/write/batches.c tools/write/batches.h \
	tools/write/exception_cleanup.c tools/write/exception_cleanup.h \
	tools/write/exception_jobs.c tools/write/exception_jobs.h \
	tools/write/budget_look.c tools/write/budget_look.h \
	tools/write/commit.c tools/write/commit.h \
	tools/write/confirm.c tools/write/confirm.h \
	tools/write/ending_jobs.c tools/write/ending_jobs.h \
	tools/write/enroll.c tools/write/enroll.h \
	tools/write/enroll_checks.c \
	tools/write/move.c tools/write/move.h \
	tools/write/move_jobs.c tools/write/move_jobs.h \
	tools/write/needed_grants.c tools/write/needed_grants.h \
	tools/write/reconcile.c tools/write/reconcile.h \
	tools/write/removal.c tools/write/removal.h \
	tools/write/repair.c tools/write/repair.h \
	tools/write/restore.c tools/write/restore.h \
	tools/write/split_migration.c tools/write/split_migration.h \
	tools/write/step_calls.c tools/write/step_calls.h \
	tools/write/writer.c tools/write/writer.h
unit_tests += tests/unit/apply_lease_test tests/unit/enroll_batch_test
tests_unit_apply_lease_test_LDADD = libtools.a $(LDADD)
tests_unit_enroll_batch_test_LDADD = libtestkit.a $(tools_libs) $(CMOCKA_LIBS)
libtools_a_SOURCES += tools/write/prune.c tools/write/prune.h
