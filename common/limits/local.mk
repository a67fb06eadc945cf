libguest_la_SOURCES += \
	common/limits/need.c common/limits/need.h \
	common/limits/rule.c common/limits/rule.h
libcommon_a_SOURCES += \
	common/limits/holders.c common/limits/holders.h \
	common/limits/job_limits.c common/limits/job_limits.h \
	common/limits/reasons.c common/limits/reasons.h
unit_tests += tests/unit/job_limits_test
