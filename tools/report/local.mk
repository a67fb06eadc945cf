libtools_a_SOURCES += \
	tools/report/explain.c tools/report/explain.h \
	tools/report/output.c tools/report/output.h \
	tools/report/status.c tools/report/status.h
