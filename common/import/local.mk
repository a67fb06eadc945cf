libcommon_a_SOURCES += \
	common/import/import.c common/import/import.h \
	common/import/importer.h \
	common/import/inherited.c
unit_tests += tests/unit/import_test
