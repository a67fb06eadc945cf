steward_SOURCES += \
	tools/command/main.c tools/command/verb.c tools/command/verb.h tools/command/verbs.def \
	tools/command/progress.c tools/command/progress.h
steward_SOURCES += \
	tools/command/ask.c tools/command/ask.h \
	tools/command/context.c tools/command/context.h \
	tools/command/explain.c tools/command/waiting.c tools/command/doctor_jobs.c \
	tools/command/doctor_access.c tools/command/new_groups.c tools/command/new_groups.h \
	tools/command/remove.c \
	tools/command/status.c
steward_SOURCES += \
	tools/command/enroll.c tools/command/log.c tools/command/move.c \
	tools/command/user_verb.c tools/command/user_verb.h
steward_SOURCES += \
	tools/command/apply.c tools/command/plan.c tools/command/plan_json.c \
	tools/command/plan_print.c tools/command/plan_report.c tools/command/plan_report.h
steward_SOURCES += tools/command/replay.c
steward_SOURCES += tools/command/balance.c tools/command/check.c
steward_SOURCES += \
	tools/command/doctor.c tools/command/doctor.h tools/command/doctor_plugins.c \
	tools/command/doctor_qos.c tools/command/doctor_setup.c tools/command/doctor_users.c \
	tools/command/dump.c tools/command/idle_lines.c tools/command/idle_lines.h \
	tools/command/import.c \
	tools/command/tree.c tools/command/tree.h tools/command/tree_table.c
