# make bench BENCH='--slurm 26.05 --runs 5 cap': see tests/bench/run --help.
.PHONY: bench
bench:
	$(abs_top_srcdir)/tests/bench/run $(BENCH)

probes += tests/bench/generated tests/bench/submit
tests_bench_generated_LDADD = $(job_submit_steward_impl_la_OBJECTS) libhookstate.la $(tools_libs)
EXTRA_tests_bench_generated_DEPENDENCIES = job_submit_steward_impl.la
tests_bench_submit_LDADD = $(SLURM_LIBS)
