libcommon_a_SOURCES += \
	common/state/audit.c common/state/audit.h \
	common/state/folder.c common/state/folder.h \
	common/state/marker.c common/state/marker.h \
	common/state/ownership.c common/state/ownership.h \
	common/state/record.c common/state/record.h \
	common/state/store.c common/state/store.h
unit_tests += tests/unit/audit_test tests/unit/store_test

libcommon_a_SOURCES += common/state/saved_policy.c common/state/saved_policy.h
libcommon_a_SOURCES += common/state/saved_site.c common/state/saved_site.h
unit_tests += tests/unit/saved_site_test
