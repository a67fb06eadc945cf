libguest_la_SOURCES += \
	common/site/field.c common/site/field.h \
	common/site/fields.def \
	common/site/tres.c common/site/tres.h
libcommon_a_SOURCES += \
	common/site/access.c common/site/access.h \
	common/site/account_tree.c common/site/account_tree.h \
	common/site/exception_name.c common/site/exception_name.h \
	common/site/intern.c \
	common/site/job.c common/site/job.h \
	common/site/job_run.h \
	common/site/own_qos.c common/site/own_qos.h \
	common/site/qos.c common/site/qos.h \
	common/site/qos_list.c common/site/qos_list.h \
	common/site/site.c common/site/site.h \
	common/site/usage.c common/site/usage.h \
	common/site/value.c common/site/value.h \
	common/site/viewer.c common/site/viewer.h
unit_tests += tests/unit/access_test
unit_tests += tests/unit/exception_name_test
unit_tests += tests/unit/site_test

libcommon_a_SOURCES += common/site/lua_filter.c common/site/lua_filter.h
unit_tests += tests/unit/lua_filter_test
