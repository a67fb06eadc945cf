libguest_la_SOURCES += \
	common/base/clock.c common/base/clock.h \
	common/base/error.c common/base/error.h \
	common/base/text.c common/base/text.h
libcommon_a_SOURCES += \
	common/base/file.c common/base/file.h \
	common/base/map.c common/base/map.h \
	common/base/memory.c common/base/memory.h \
	common/base/names.c common/base/names.h \
	common/base/spelling.c common/base/spelling.h
libtestkit_a_SOURCES += tests/unit/kit.c tests/unit/kit.h
unit_tests += tests/unit/base_test
libcommon_a_SOURCES += common/base/moment.c common/base/moment.h
unit_tests += tests/unit/moment_test
