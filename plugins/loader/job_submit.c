/* job_submit_steward.so and, built with IS_EARLY=1, job_submit_steward_early.so. Each hands
 * slurmctld's calls to the implementation. Without that, every job passes. */
#include <dlfcn.h>
#include <stdint.h>

#include "plugins/loader/loader.h"

#ifdef IS_EARLY
#define SUFFIX "_early"
#else
#define IS_EARLY 0
#define SUFFIX ""
#endif

#pragma GCC visibility push(default)
const char plugin_name[] = "steward" SUFFIX ": enrollment, account choice and caps";
const char plugin_type[] = "job_submit/steward" SUFFIX;

int init(void);
void fini(void);
int job_submit(void *desc, uint32_t submit_uid, char **err_msg);
int job_modify(void *desc, void *job_record, uint32_t submit_uid, char **err_msg);

/* Weak, so that a release without it still loads this file. */
__attribute__((weak, format(printf, 1, 2))) void slurm_error(const char *format, ...);
#pragma GCC visibility pop

/* Set before slurmctld takes jobs, and cleared under the lock that it holds around our calls. */
static struct implementation {
	void *handle; /* NULL while there is none */
	void (*init)(uint32_t slurm_version);
	__typeof__(fini) *fini;
	__typeof__(job_submit) *job_submit;
	__typeof__(job_modify) *job_modify;
} loaded;

static const char *load(char *why, size_t why_size)
{
	void *handle = loader_open("job_submit_steward_impl.so", why, why_size);

	if (!handle)
		return why;

	const struct implementation found = {
		handle, dlsym(handle, "init" SUFFIX), dlsym(handle, "fini"),
		dlsym(handle, "job_submit" SUFFIX), dlsym(handle, "job_modify")};

	if (!found.init || !found.fini || !found.job_submit || !found.job_modify) {
		dlclose(handle);
		return "job_submit_steward_impl.so is damaged. Install steward again";
	}
	loaded = found;
	return NULL;
}

/* Never fails, since that would stop slurmctld. */
int init(void)
{
	char why[512];
	const char *fault = load(why, sizeof(why));

	if (!fault)
		loaded.init(plugin_version);
	else if (slurm_error && !IS_EARLY) /* once is enough */
		slurm_error("steward: the plugin is off: %s, and restart slurmctld. Until then all "
		            "jobs pass untouched, and the limits stay in force",
		            fault);
	return 0;
}

void fini(void)
{
	if (!loaded.handle)
		return;
	loaded.fini();
	dlclose(loaded.handle);
	loaded = (struct implementation){0};
}

int job_submit(void *desc, uint32_t submit_uid, char **err_msg)
{
	return loaded.handle ? loaded.job_submit(desc, submit_uid, err_msg) : 0;
}

int job_modify(void *desc, void *job_record, uint32_t submit_uid, char **err_msg)
{
	/* An update gets no account, so steward_early has no part in it. */
	return loaded.handle && !IS_EARLY ? loaded.job_modify(desc, job_record, submit_uid, err_msg)
	                                  : 0;
}
