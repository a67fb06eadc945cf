steward_SOURCES += \
	tools/command/main.c tools/command/verb.h tools/command/verbs.def \
	tools/command/progress.c tools/command/progress.h
