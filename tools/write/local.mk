libtools_a_SOURCES += tools/write/writer.c tools/write/writer.h
libtools_a_SOURCES += tools/write/apply_lease.c tools/write/apply_lease.h
libtools_a_SOURCES += \
	tools/write/enroll.c tools/write/enroll.h tools/write/enroll_history.c \
	tools/write/enroll_names.c \
	tools/write/enroll_pace.c tools/write/enroll_pace.h \
	tools/write/move.h tools/write/move_drain.c tools/write/move_switch.c \
	tools/write/move_jobs.c tools/write/move_jobs.h \
	tools/write/move_record.c tools/write/move_record.h \
	tools/write/new_rows.c tools/write/new_rows.h
libtools_a_SOURCES += \
	tools/write/reconcile.c tools/write/reconcile.h tools/write/reconcile_audit.c \
	tools/write/reconcile_batch.c tools/write/reconcile_batch.h \
	tools/write/reconcile_confirm.c tools/write/reconcile_spread.c
libtools_a_SOURCES += \
	tools/write/cap_qos_jobs.c tools/write/cap_qos_jobs.h \
	tools/write/cap_qos_cleanup.c tools/write/cap_qos_cleanup.h \
	tools/write/enroll_cap_qos.c tools/write/enroll_cap_qos.h
libtools_a_SOURCES += tools/write/split_migration.c tools/write/split_migration.h
unit_tests += tests/unit/apply_lease_test
tests_unit_apply_lease_test_LDADD = libtools.a $(LDADD)
