libtools_a_SOURCES += \
	tools/slurm/compat.c tools/slurm/compat.h \
	tools/slurm/controller.c tools/slurm/controller.h \
	tools/slurm/database.h \
	tools/slurm/database_add.c \
	tools/slurm/database_change.c \
	tools/slurm/database_history.c \
	tools/slurm/database_qos.c \
	tools/slurm/database_read.c \
	tools/slurm/export.c tools/slurm/export.h \
	tools/slurm/idle.c tools/slurm/idle.h \
	tools/slurm/job_reader.c tools/slurm/job_reader.h \
	tools/slurm/jobs.c tools/slurm/jobs.h \
	tools/slurm/layout.c \
	tools/slurm/local.c tools/slurm/local.h \
	tools/slurm/partitions.c tools/slurm/partitions.h \
	tools/slurm/records.c tools/slurm/records.h \
	tools/slurm/request.c tools/slurm/request.h \
	tools/slurm/rights.c \
	tools/slurm/session.c tools/slurm/session.h \
	tools/slurm/transactions.c \
	tools/slurm/txn_log.c tools/slurm/txn_log.h \
	tools/slurm/unexported.c \
	tools/slurm/values.c tools/slurm/values.h
probes += tests/probes/slurm_probe
tests_probes_slurm_probe_LDADD = $(tools_libs)
probes += tests/probes/slurm_threads_probe
tests_probes_slurm_threads_probe_LDADD = $(tools_libs)
