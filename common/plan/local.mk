libcommon_a_SOURCES += \
	common/plan/advice.c common/plan/advice.h \
	common/plan/cap_qos.c common/plan/cap_qos.h \
	common/plan/cap_qos_design.c common/plan/cap_qos_design.h \
	common/plan/cap_qos_plan.c \
	common/plan/closing.h common/plan/kept_limits.c common/plan/lapses.c common/plan/zeros.c \
	common/plan/ownership_rule.c \
	common/plan/endings.c common/plan/endings.h \
	common/plan/limits.c common/plan/limits.h \
	common/plan/own_qos.c common/plan/own_qos.h \
	common/plan/ownership.c common/plan/ownership.h \
	common/plan/parents.c common/plan/parents.h \
	common/plan/partition_qos.c \
	common/plan/plan.c common/plan/plan.h \
	common/plan/planner.h \
	common/plan/pool_advice.c common/plan/pool_checks.c \
	common/plan/pool_copies.c common/plan/pool_copies.h \
	common/plan/pools.c common/plan/pools.h \
	common/plan/named_qos.c common/plan/qos_clash.c \
	common/plan/reach.c common/plan/reach.h \
	common/plan/reach_advice.c common/plan/reach_advice.h \
	common/plan/rows.c \
	common/plan/shares.c \
	common/plan/stale.c common/plan/stale.h \
	common/plan/totals.c common/plan/totals.h \
	common/plan/tree.c \
	common/plan/desired.c common/plan/desired.h
libtestkit_a_SOURCES += tests/unit/plan_kit.c tests/unit/plan_kit.h
unit_tests += tests/unit/cap_qos_test tests/unit/limits_test tests/unit/ownership_test tests/unit/plan_test \
	tests/unit/pool_plan_test
