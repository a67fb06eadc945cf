libtools_a_SOURCES += tools/engine/writer.c tools/engine/writer.h
libtools_a_SOURCES += tools/engine/precedence.c tools/engine/precedence.h
libtools_a_SOURCES += tools/engine/saved_policy.c tools/engine/saved_policy.h
libtools_a_SOURCES += \
	tools/engine/enroll.c tools/engine/enroll.h tools/engine/enroll_history.c \
	tools/engine/enroll_names.c \
	tools/engine/enroll_pace.c tools/engine/enroll_pace.h \
	tools/engine/identity.c tools/engine/identity.h \
	tools/engine/move.h tools/engine/move_drain.c tools/engine/move_switch.c \
	tools/engine/move_jobs.c tools/engine/move_jobs.h \
	tools/engine/move_record.c tools/engine/move_record.h \
	tools/engine/new_rows.c tools/engine/new_rows.h \
	tools/engine/uid_check.c tools/engine/uid_check.h
libtools_a_SOURCES += \
	tools/engine/reconcile.c tools/engine/reconcile.h tools/engine/reconcile_audit.c \
	tools/engine/reconcile_batch.c tools/engine/reconcile_batch.h \
	tools/engine/reconcile_confirm.c tools/engine/reconcile_spread.c
libtools_a_SOURCES += \
	tools/engine/cap_qos_jobs.c tools/engine/cap_qos_jobs.h \
	tools/engine/cap_qos_tidy.c tools/engine/cap_qos_tidy.h \
	tools/engine/enroll_cap_qos.c tools/engine/enroll_cap_qos.h
libtools_a_SOURCES += tools/engine/agent_socket.c tools/engine/agent_socket.h
libtools_a_SOURCES += tools/engine/find_port.c tools/engine/find_port.h
libtools_a_SOURCES += tools/engine/plugstack.c tools/engine/plugstack.h
libtools_a_SOURCES += tools/engine/split_migration.c tools/engine/split_migration.h
unit_tests += tests/unit/precedence_test
tests_unit_precedence_test_LDADD = libtools.a $(LDADD)
