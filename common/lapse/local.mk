libcommon_a_SOURCES += \
	common/lapse/blocked.c common/lapse/blocked.h \
	common/lapse/closure.c common/lapse/closure.h \
	common/lapse/grant_record.c common/lapse/grant_record.h \
	common/lapse/membership.c common/lapse/membership.h \
	common/lapse/standing.c common/lapse/standing.h
unit_tests += tests/unit/closing_test tests/unit/closed_test tests/unit/membership_test
