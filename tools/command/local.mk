steward_SOURCES += \
	tools/command/main.c tools/command/verb.h tools/command/verbs.def \
	tools/command/progress.c tools/command/progress.h
steward_SOURCES += \
	tools/command/ask.c tools/command/ask.h \
	tools/command/context.c tools/command/context.h \
	tools/command/explain.c \
	tools/command/status.c
