/* submit COUNT: that many held jobs over the API, one after the other. */
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	static char script[] = "#!/bin/sh\n", folder[] = "/tmp", variable[] = "PATH=/usr/bin";
	static char *environment[] = {variable, NULL};

	slurm_init(NULL);
	for (long left = argc == 2 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--) {
		submit_response_msg_t *reply = NULL;
		job_desc_msg_t job;

		slurm_init_job_desc_msg(&job);
		job.user_id = getuid();
		job.group_id = getgid();
		job.priority = 0;
		job.script = script;
		job.work_dir = folder;
		job.environment = environment;
		job.env_size = 1;
		if (slurm_submit_batch_job(&job, &reply) != SLURM_SUCCESS) {
			slurm_perror("submit");
			return 1;
		}
		slurm_free_submit_response_response_msg(reply);
	}
	return 0;
}
