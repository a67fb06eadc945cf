libguest_la_SOURCES += \
	common/split/door.c common/split/door.h \
	common/split/ledger.c common/split/ledger.h
libcommon_a_SOURCES += \
	common/split/record.c common/split/record.h \
	common/split/shares.c common/split/shares.h
unit_tests += tests/unit/shares_test tests/unit/split_record_test
thread_tests += tests/unit/door_test
