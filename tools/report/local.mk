libtools_a_SOURCES += \
	tools/report/output.c tools/report/output.h
