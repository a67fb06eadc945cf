libcommon_a_SOURCES += \
	common/access/blocked.c common/access/blocked.h \
	common/access/closure.c common/access/closure.h \
	common/access/grant.c common/access/grant.h \
	common/access/grant_query.h \
	common/access/grant_record.c common/access/grant_record.h \
	common/access/lines.c common/access/lines.h \
	common/access/membership.c common/access/membership.h \
	common/access/seen.c common/access/seen.h \
	common/access/standing.c common/access/standing.h \
	common/access/user_list.c common/access/user_list.h
unit_tests += tests/unit/closing_test tests/unit/closed_test tests/unit/membership_test
unit_tests += tests/unit/grant_test tests/unit/user_list_test
tests_unit_grant_test_LDADD = libtools.a $(LDADD)
