libtools_a_SOURCES += \
	tools/report/explain.c tools/report/explain.h \
	tools/report/explain_accounts.c tools/report/explain_job.c tools/report/explain_limits.c \
	tools/report/explain_parts.h tools/report/explain_print.c tools/report/explain_totals.c \
	tools/report/limit_entry.c tools/report/limit_entry.h \
	tools/report/output.c tools/report/output.h \
	tools/report/status.c tools/report/status.h
libtools_a_SOURCES += tools/report/log_report.c tools/report/log_report.h
libtools_a_SOURCES += tools/report/balance.c tools/report/balance.h
libtools_a_SOURCES += tools/report/asker.c tools/report/asker.h
libtools_a_SOURCES += \
	tools/report/replay_limits.c tools/report/replay_report.c tools/report/replay_report.h
libtools_a_SOURCES += \
	tools/report/queue_load.c tools/report/queue_load.h \
	tools/report/waiting.c tools/report/waiting.h
libtools_a_SOURCES += tools/report/access_report.c tools/report/access_report.h
