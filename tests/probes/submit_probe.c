/* Puts many jobs to slurmctld, each as its own user. Reads lines of
 *     UID PARTITIONS QOS RESERVATIONS ACCOUNT
 * with "-" for what is not named, and repeats each with "yes ACCOUNT" or "no CAUSE". A job with an
 * account is only tested, as by --test-only. One without is submitted, held, and left queued. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/slurm/compat.h"

static char *named(char *word)
{
	return strcmp(word, "-") == 0 ? NULL : word;
}

static bool test_only(job_desc_msg_t *job)
{
	will_run_response_msg_t *reply = NULL;

	if (slurm_job_will_run2(job, &reply) != SLURM_SUCCESS)
		return false;
	printf("yes %s\n", job->account);
	return true;
}

static uint32_t submitted_id(const submit_response_msg_t *reply)
{
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
	return reply->step_id.job_id;
#else
	return reply->job_id;
#endif
}

static bool submit_held(job_desc_msg_t *job)
{
	submit_response_msg_t *reply = NULL;
	job_info_msg_t *info = NULL;

	job->priority = 0;
	if (slurm_submit_batch_job(job, &reply) != SLURM_SUCCESS)
		return false;
	if (slurm_load_job(&info, compat_job_argument(submitted_id(reply)), SHOW_ALL) !=
	    SLURM_SUCCESS) {
		perror("submit_probe: cannot read the job");
		exit(EXIT_FAILURE);
	}
	printf("yes %s\n", info->job_array[0].account);
	slurm_free_job_info_msg(info);
	slurm_free_submit_response_response_msg(reply);
	return true;
}

static void become(uid_t uid)
{
	if (seteuid(0) != 0 || seteuid(uid) != 0) {
		perror("submit_probe: cannot change user");
		exit(EXIT_FAILURE);
	}
}

int main(void)
{
	static char script[] = "#!/bin/sh\n", folder[] = "/tmp", path[] = "PATH=/usr/bin";
	char *environment[] = {path, NULL};
	char uid[16], partitions[256], qos[256], reservations[256], account[256];

	slurm_init(NULL);
	while (scanf("%15s %255s %255s %255s %255s", uid, partitions, qos, reservations, account) ==
	       5) {
		job_desc_msg_t job;

		slurm_init_job_desc_msg(&job);
		job.user_id = (uid_t)strtoul(uid, NULL, 10);
		job.group_id = getegid();
		job.partition = named(partitions);
		job.qos = named(qos);
		job.reservation = named(reservations);
		job.account = named(account);
		job.script = script;
		job.work_dir = folder;
		job.environment = environment;
		job.env_size = job.min_cpus = job.time_limit = 1;
		become(job.user_id);
		printf("%s %s %s %s %s ", uid, partitions, qos, reservations, account);
		if (!(job.account ? test_only(&job) : submit_held(&job)))
			printf("no %s\n", slurm_strerror(errno));
	}
	return EXIT_SUCCESS;
}
