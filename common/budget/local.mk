libcommon_a_SOURCES += \
	common/budget/balances.c common/budget/balances.h \
	common/budget/ledger.c common/budget/ledger.h \
	common/budget/period.c common/budget/period.h \
	common/budget/saved_balances.c common/budget/saved_balances.h \
	common/budget/spending.c common/budget/spending.h \
	common/budget/wording.c common/budget/wording.h
unit_tests += tests/unit/budget_test tests/unit/budget_lines_test
unit_tests += tests/unit/budget_hook_test
