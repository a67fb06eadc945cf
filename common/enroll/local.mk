libcommon_a_SOURCES += \
	common/enroll/grant.c common/enroll/grant.h \
	common/enroll/lines.c common/enroll/lines.h \
	common/enroll/seen.c common/enroll/seen.h
unit_tests += tests/unit/grant_test
