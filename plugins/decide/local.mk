libguest_la_SOURCES += \
	plugins/decide/asked.c plugins/decide/asked.h \
	plugins/decide/budget.c plugins/decide/budget.h \
	plugins/decide/choice.c plugins/decide/choice.h \
	plugins/decide/decide.c plugins/decide/decide.h \
	plugins/decide/demand.c plugins/decide/demand.h \
	plugins/decide/demand_nodes.c plugins/decide/demand_nodes.h \
	plugins/decide/exception.c plugins/decide/exception.h \
	plugins/decide/grantable.c plugins/decide/grantable.h \
	plugins/decide/job_caps.c plugins/decide/job_caps.h \
	plugins/decide/other_options.c plugins/decide/other_options.h \
	plugins/decide/oversize.c plugins/decide/oversize.h \
	plugins/decide/oversize_wording.c plugins/decide/oversize_wording.h \
	plugins/decide/qos_choice.c plugins/decide/qos_choice.h \
	plugins/decide/request.h \
	plugins/decide/snapshot.c \
	plugins/decide/snapshot_check.c \
	plugins/decide/verdict.h \
	plugins/decide/wording.c plugins/decide/wording.h
libtestkit_a_SOURCES += tests/unit/hook_kit.c tests/unit/hook_kit.h
unit_tests += tests/unit/choice_test
unit_tests += tests/unit/demand_test
unit_tests += tests/unit/oversize_test
unit_tests += tests/unit/qos_choice_test
unit_tests += tests/unit/snapshot_test
probes += tests/probes/submit_probe
tests_probes_submit_probe_LDADD = $(tools_libs)
