libcommon_a_SOURCES += \
	common/replay/above.c common/replay/above.h \
	common/replay/budgets.c common/replay/budgets.h \
	common/replay/counting.c common/replay/counting.h \
	common/replay/history.c common/replay/history.h \
	common/replay/peaks.c common/replay/peaks.h \
	common/replay/planned_site.c common/replay/planned_site.h
unit_tests += tests/unit/replay_test
