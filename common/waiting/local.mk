libcommon_a_SOURCES += \
	common/waiting/held.c common/waiting/held.h \
	common/waiting/queue.c common/waiting/queue.h \
	common/waiting/released.c common/waiting/released.h \
	common/waiting/job_limits.c common/waiting/job_limits.h \
	common/waiting/limit_kind.c common/waiting/limit_kind.h \
	common/waiting/limit_source.c common/waiting/limit_source.h \
	common/waiting/limit_wording.c common/waiting/limit_wording.h
unit_tests += tests/unit/job_limits_test
