libtools_a_SOURCES += \
	tools/slurm/compat.c tools/slurm/compat.h \
	tools/slurm/controller.c tools/slurm/controller.h \
	tools/slurm/database.h \
	tools/slurm/database_accounts.c \
	tools/slurm/database_add.c \
	tools/slurm/database_change.c \
	tools/slurm/database_coordinators.c \
	tools/slurm/database_history.c \
	tools/slurm/database_lists.c \
	tools/slurm/database_qos.c \
	tools/slurm/database_read.c \
	tools/slurm/export.c tools/slurm/export.h \
	tools/slurm/failure.c tools/slurm/failure.h \
	tools/slurm/job_reader.c tools/slurm/job_reader.h \
	tools/slurm/jobs.c tools/slurm/jobs.h \
	tools/slurm/layout.c \
	tools/slurm/lists.c tools/slurm/lists.h \
	tools/slurm/local.c tools/slurm/local.h \
	tools/slurm/nodelay.c tools/slurm/nodelay.h \
	tools/slurm/partitions.c tools/slurm/partitions.h \
	tools/slurm/records.c tools/slurm/records.h \
	tools/slurm/session.c tools/slurm/session.h \
	tools/slurm/transactions.c tools/slurm/transactions.h \
	tools/slurm/unexported.c \
	tools/slurm/values.c tools/slurm/values.h
probes += tests/probes/slurm_probe
tests_probes_slurm_probe_LDADD = $(tools_libs)
probes += tests/probes/slurm_threads_probe
tests_probes_slurm_threads_probe_LDADD = $(tools_libs)
libtools_a_SOURCES += \
	tools/slurm/counters.c tools/slurm/counters.h \
	tools/slurm/idle.c tools/slurm/idle.h \
	tools/slurm/rights.c tools/slurm/rights.h
