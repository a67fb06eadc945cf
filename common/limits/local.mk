libcommon_a_SOURCES += \
	common/limits/job_limits.c common/limits/job_limits.h \
	common/limits/limit_kind.c common/limits/limit_kind.h
unit_tests += tests/unit/job_limits_test
