libcommon_a_SOURCES += \
	common/enroll/blocks.c common/enroll/blocks.h \
	common/enroll/grant.c common/enroll/grant.h \
	common/enroll/lines.c common/enroll/lines.h \
	common/enroll/needed.c common/enroll/needed.h \
	common/enroll/removals.c common/enroll/removals.h \
	common/enroll/seen.c common/enroll/seen.h \
	common/enroll/user_list.c common/enroll/user_list.h
unit_tests += tests/unit/grant_test tests/unit/user_list_test
