# A manual page is docs/man/NAME.SECTION.scd and one line in this list.
manual_pages =
manual_pages += docs/man/job_submit_steward.8
manual_pages += docs/man/spank_steward.8
manual_pages += docs/man/steward-access.7
manual_pages += docs/man/steward-apply.1 docs/man/steward-plan.1
manual_pages += docs/man/steward-balance.1
manual_pages += docs/man/steward-budgets.7
manual_pages += docs/man/steward-caps.7
manual_pages += docs/man/steward-check.1
manual_pages += docs/man/steward-doctor.1
manual_pages += docs/man/steward-dump.1
manual_pages += docs/man/steward-enroll.1
manual_pages += docs/man/steward-explain.1
manual_pages += docs/man/steward-import.1
manual_pages += docs/man/steward-log.1
manual_pages += docs/man/steward-move.1
manual_pages += docs/man/steward-pools.7
manual_pages += docs/man/steward-remove.1
manual_pages += docs/man/steward-replay.1
manual_pages += docs/man/steward-status.1
manual_pages += docs/man/steward-tree.1
manual_pages += docs/man/steward-waiting.1
manual_pages += docs/man/steward.1
manual_pages += docs/man/steward.conf.5
manual_pages += docs/man/stewardd.8

EXTRA_DIST += $(manual_pages:=.scd)

if HAVE_SCDOC
man_MANS = $(manual_pages)
CLEANFILES += $(manual_pages)

$(manual_pages): $(manual_pages:=.scd)
	$(AM_V_GEN)$(MKDIR_P) docs/man && $(SCDOC) <$(srcdir)/$@.scd >$@.new && mv $@.new $@
endif

unit_tests += tests/unit/policy_manual_test
tests_unit_policy_manual_test_CPPFLAGS = $(AM_CPPFLAGS) -DSOURCE_FOLDER='"$(abs_top_srcdir)"'
