/* submit COUNT [released]: that many jobs over the API, held unless "released". Prints the seconds
 * that they took, after one more that loads libslurm's plugins. */
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	static char script[] = "#!/bin/sh\n", folder[] = "/tmp", variable[] = "PATH=/usr/bin";
	static char *environment[] = {variable, NULL};

	const long count = argc >= 2 ? strtol(argv[1], NULL, 10) : 0;
	struct timespec began = {0}, ended;

	slurm_init(NULL);
	for (long sent = 0; sent <= count; sent++) {
		submit_response_msg_t *reply = NULL;
		job_desc_msg_t job;

		slurm_init_job_desc_msg(&job);
		job.user_id = getuid();
		job.group_id = getgid();
		job.priority = argc > 2 ? NO_VAL : 0;
		job.script = script;
		job.work_dir = folder;
		job.environment = environment;
		job.env_size = 1;
		if (slurm_submit_batch_job(&job, &reply) != SLURM_SUCCESS) {
			slurm_perror("submit");
			return 1;
		}
		slurm_free_submit_response_response_msg(reply);
		if (!sent)
			clock_gettime(CLOCK_MONOTONIC, &began);
	}
	clock_gettime(CLOCK_MONOTONIC, &ended);
	printf("%f\n", (double)(ended.tv_sec - began.tv_sec) +
	                       (double)(ended.tv_nsec - began.tv_nsec) / 1e9);
	return 0;
}
