libcommon_a_SOURCES += \
	common/plan/budgets.c \
	common/plan/advice.c common/plan/advice.h \
	common/plan/assoc_values.c \
	common/plan/change.c common/plan/change.h \
	common/plan/exception_advice.c common/plan/exception_advice.h \
	common/plan/exception_qos.c \
	common/plan/kept_limits.c \
	common/plan/lapses.c \
	common/plan/named_qos.c \
	common/plan/ownership_rule.c \
	common/plan/partition_qos.c \
	common/plan/plan.c common/plan/plan.h \
	common/plan/planned_totals.c common/plan/planned_totals.h \
	common/plan/planner.c common/plan/planner.h \
	common/plan/pool_checks.c \
	common/plan/qos_clash.c \
	common/plan/shares.c \
	common/plan/stale.c common/plan/stale.h \
	common/plan/steps.c common/plan/steps.h \
	common/plan/tree.c \
	common/plan/zeros.c
libtestkit_a_SOURCES += tests/unit/plan_kit.c tests/unit/plan_kit.h
unit_tests += tests/unit/exceptions_test
unit_tests += tests/unit/commit_test
unit_tests += tests/unit/limits_test
unit_tests += tests/unit/ownership_test
unit_tests += tests/unit/plan_test
unit_tests += tests/unit/pool_plan_test
