libcommon_a_SOURCES += \
	common/policy/budget_rules.c common/policy/budget_rules.h \
	common/policy/caps.c \
	common/policy/conflicts.c \
	common/policy/cycles.c \
	common/policy/day.c \
	common/policy/desired.c common/policy/desired.h \
	common/policy/draft.c \
	common/policy/edit.c common/policy/edit.h \
	common/policy/idle.c common/policy/idle.h \
	common/policy/inheritance.c common/policy/inheritance.h \
	common/policy/keys.c common/policy/keys.h \
	common/policy/model.c common/policy/model.h \
	common/policy/numbers.c \
	common/policy/parents.c common/policy/parents.h \
	common/policy/policy.c common/policy/policy.h \
	common/policy/pool_faults.c \
	common/policy/pools.c common/policy/pools.h \
	common/policy/print.c \
	common/policy/scan.c common/policy/scan.h \
	common/policy/sources.c common/policy/sources.h \
	common/policy/units.c common/policy/units.h \
	common/policy/values.h \
	common/policy/view.c common/policy/view.h \
	common/policy/words.c
libtestkit_a_SOURCES += tests/unit/policy_text.c tests/unit/policy_text.h
unit_tests += tests/unit/policy_edit_test
unit_tests += tests/unit/policy_errors_test
unit_tests += tests/unit/policy_files_test
unit_tests += tests/unit/policy_property_test
unit_tests += tests/unit/policy_syntax_test
unit_tests += tests/unit/policy_view_test
tests_unit_policy_files_test_LDADD = libtools.a $(LDADD)
EXTRA_DIST += contrib/examples tests/fuzz
tests_unit_policy_edit_test_CPPFLAGS = $(AM_CPPFLAGS) -DSOURCE_FOLDER='"$(abs_top_srcdir)"'
