libcommon_a_SOURCES += \
	common/import/import.c common/import/import.h \
	common/import/importer.h \
	common/import/inherited.c common/import/line.c common/import/qos_lines.c
unit_tests += tests/unit/import_test
