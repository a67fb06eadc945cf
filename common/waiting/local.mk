libcommon_a_SOURCES += \
	common/waiting/limit_source.c common/waiting/limit_source.h \
	common/waiting/limit_wording.c common/waiting/limit_wording.h \
	common/waiting/queue.c common/waiting/queue.h \
	common/waiting/plan_effects.c common/waiting/plan_effects.h
