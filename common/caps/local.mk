libcommon_a_SOURCES += \
	common/caps/exception_use.c \
	common/caps/exceptions.c common/caps/exceptions.h \
	common/caps/job_qos.c common/caps/job_qos.h \
	common/caps/lowering.c common/caps/lowering.h \
	common/caps/reach.c common/caps/reach.h \
	common/caps/reach_advice.c common/caps/reach_advice.h \
	common/caps/totals.c common/caps/totals.h
