libguest_la_SOURCES += \
	common/snapshot/snapshot.h
libcommon_a_SOURCES += \
	common/snapshot/packer.c common/snapshot/packer.h \
	common/snapshot/snapshot_budgets.c \
	common/snapshot/snapshot_build.c common/snapshot/snapshot_build.h \
	common/snapshot/snapshot_exceptions.c \
	common/snapshot/snapshot_caps.c \
	common/snapshot/snapshot_layout.c common/snapshot/snapshot_parts.h
