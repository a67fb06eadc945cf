/* flood COUNT: asks slurmctld that many times whether a job would run, far faster than sbatch. */
#include <slurm/slurm.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	char name[] = "flood", folder[] = "/tmp";
	job_desc_msg_t job;

	if (argc != 2)
		return 2;
	slurm_init(NULL);
	for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
		slurm_init_job_desc_msg(&job);
		job.name = name;
		job.work_dir = folder;
		job.user_id = getuid();
		job.group_id = getgid();
		slurm_job_will_run(&job);
	}
	return 0;
}
