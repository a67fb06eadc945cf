libguest_la_SOURCES += \
	common/hook/asked.c common/hook/asked.h \
	common/hook/caps.c common/hook/caps.h \
	common/hook/default_time.c common/hook/default_time.h \
	common/hook/pool_choice.c common/hook/pool_choice.h \
	common/hook/choice.c common/hook/choice.h \
	common/hook/closed.c common/hook/closed.h \
	common/hook/decide.c common/hook/decide.h \
	common/hook/demand.c common/hook/demand.h \
	common/hook/grantable.c common/hook/grantable.h \
	common/hook/oversize.c common/hook/oversize.h \
	common/hook/oversize_wording.c common/hook/oversize_wording.h \
	common/hook/qos_choice.c common/hook/qos_choice.h \
	common/hook/request.h \
	common/hook/snapshot.c common/hook/snapshot.h \
	common/hook/snapshot_check.c \
	common/hook/verdict.h \
	common/hook/wording.c common/hook/wording.h
libcommon_a_SOURCES += \
	common/hook/packer.c common/hook/packer.h \
	common/hook/snapshot_build.c common/hook/snapshot_build.h \
	common/hook/snapshot_cap_qos.c common/hook/snapshot_cap_qos.h \
	common/hook/snapshot_caps.c common/hook/snapshot_caps.h \
	common/hook/snapshot_layout.c common/hook/snapshot_layout.h
libtestkit_a_SOURCES += tests/unit/hook_kit.c tests/unit/hook_kit.h
unit_tests += tests/unit/choice_test tests/unit/demand_test tests/unit/oversize_test \
	tests/unit/qos_choice_test tests/unit/snapshot_test
probes += tests/probes/submit_probe
tests_probes_submit_probe_LDADD = $(tools_libs)
libguest_la_SOURCES += common/hook/other_options.c common/hook/other_options.h
