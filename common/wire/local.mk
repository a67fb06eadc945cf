libguest_la_SOURCES += \
	common/wire/heartbeat.c common/wire/heartbeat.h \
	common/wire/frame.c common/wire/frame.h \
	common/wire/query.c common/wire/query.h \
	common/wire/reports.c common/wire/reports.h
unit_tests += tests/unit/frame_test
