libcommon_a_SOURCES += \
	common/plan/limits.c common/plan/limits.h \
	common/plan/new_assoc.c common/plan/new_assoc.h \
	common/plan/ownership.c common/plan/ownership.h \
	common/plan/value.c common/plan/value.h \
	common/plan/wish.c common/plan/wish.h
