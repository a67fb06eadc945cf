libcommon_a_SOURCES += \
	common/caps/cap_qos.c common/caps/cap_qos.h \
	common/caps/cap_qos_design.c common/caps/cap_qos_design.h \
	common/caps/pool_advice.c \
	common/caps/pool_copies.c common/caps/pool_copies.h \
	common/caps/reach.c common/caps/reach.h \
	common/caps/reach_advice.c common/caps/reach_advice.h \
	common/caps/totals.c common/caps/totals.h
