stewardd_SOURCES += \
	tools/agent/applicant.h \
	tools/agent/channel.c tools/agent/channel.h \
	tools/agent/clerk.c tools/agent/clerk.h \
	tools/agent/connection.c tools/agent/connection.h \
	tools/agent/desk.c tools/agent/desk.h \
	tools/agent/edition.c tools/agent/edition.h \
	tools/agent/entrance.c tools/agent/entrance.h \
	tools/agent/health.c tools/agent/health.h \
	tools/agent/judge.c tools/agent/judge.h \
	tools/agent/link.c tools/agent/link.h \
	tools/agent/main.c \
	tools/agent/policy_watch.c tools/agent/policy_watch.h \
	tools/agent/respond.c tools/agent/respond.h \
	tools/agent/roster.c tools/agent/roster.h \
	tools/agent/scribe.c tools/agent/scribe.h \
	tools/agent/server.c tools/agent/server.h \
	tools/agent/watcher.c tools/agent/watcher.h
