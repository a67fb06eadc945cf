/* spank_steward_impl.so, which plugins/loader/spank.c loads into sbatch, srun and salloc. It
 * enforces nothing, and never fails a command. */
#include <errno.h>
#include <limits.h>
#include <slurm/slurm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/client/client.h"
#include "common/client/credential.h"
#include "common/client/spank_settings.h"
#include "plugins/spank/known_mark.h"

/* The header declares the entry points, and so sets their visibility. */
#pragma GCC visibility push(default)
#include <slurm/spank.h>
SPANK_PLUGIN(steward, 1)
extern slurm_conf_t slurm_conf; /* the host program's, loaded before any plugin is */
#pragma GCC visibility pop

/* Somebody who asks for a report would rather wait a little than get none. */
enum { LIMITS_LEAST_TIMEOUT_MS = 3000 };

static struct spank_settings settings = {.timeout_ms = SPANK_DEFAULT_TIMEOUT_MS};

static const char *cluster(void)
{
	return slurm_conf.cluster_name ? slurm_conf.cluster_name : "";
}

static bool ask(const char *verb, int timeout_ms, struct reply *reply, struct error *err)
{
	char munge_socket[PATH_MAX];

	snprintf(munge_socket, sizeof(munge_socket), "%.*s",
	         SPAN_ARGS(credential_socket_in(slurm_conf.authinfo)));

	const struct destination destination = {
		.cluster = cluster(),
		.slurm_uid = slurm_conf.slurm_user_id,
		.port = settings.port,
		.controllers = slurm_conf.control_addr,
		.controller_count = slurm_conf.control_cnt,
		.munge_socket = *munge_socket ? munge_socket : NULL,
		.timeout_ms = timeout_ms,
	};

	return client_ask(&destination, &(struct query){.verb = verb}, reply, err);
}

static bool print_limits(struct error *err)
{
	const int timeout_ms = settings.timeout_ms > LIMITS_LEAST_TIMEOUT_MS
	                               ? settings.timeout_ms
	                               : LIMITS_LEAST_TIMEOUT_MS;
	struct reply reply;
	bool printed = true;

	if (!ask("explain", timeout_ms, &reply, err))
		return error_set(err, "%s%s", err->text,
		                 settings.port ? "" : ", and plugstack.conf gives no port=");
	if (reply.error)
		printed = error_set(err, "%s", reply.error);
	else if (fputs(reply.output ? reply.output : "", stdout) == EOF || fflush(stdout) == EOF)
		printed = error_set(err, "%s", strerror(errno));
	free(reply.payload);
	return printed;
}

/* Here and not after the options, by when srun has asked for a command. SPANK has no way to stop
 * with success but exit. */
static int show_limits(int value, const char *argument, int is_remote)
{
	struct error err;

	(void)value, (void)argument, (void)is_remote;
	if (print_limits(&err))
		exit(EXIT_SUCCESS);
	slurm_error("steward: cannot show your limits: %s", err.text);
	exit(EXIT_FAILURE);
}

static bool command_line_has(const char *prefix)
{
	FILE *arguments = fopen("/proc/self/cmdline", "re");
	char *argument = NULL;
	size_t size = 0;
	bool found = false;

	if (!arguments)
		return false;
	while (!found && getdelim(&argument, &size, '\0', arguments) > 0)
		found = strncmp(argument, prefix, strlen(prefix)) == 0;
	free(argument);
	fclose(arguments);
	return found;
}

/* Given no script, sbatch waits for one on standard input before it looks at a plugin's options.
 * Given one, it leaves standard input alone, so it does no harm if the word is the script's. */
static void spare_sbatch_its_script(void)
{
	static const char script[] = "#!/bin/sh\n#SBATCH --steward-limits\n";

	if (!strstr(program_invocation_short_name, "sbatch") || !command_line_has("--steward-l"))
		return;

	const int fd = memfd_create("script", 0);

	if (fd >= 0 && pwrite(fd, script, strlen(script), 0) > 0)
		dup2(fd, STDIN_FILENO);
	if (fd > STDIN_FILENO)
		close(fd);
}

int slurm_spank_init(spank_t spank, int argc, char **argv)
{
	static char name[] = "steward-limits";
	static char usage[] = "show your accounts, caps and use, and submit nothing";
	static struct spank_option option = {.name = name, .usage = usage, .cb = show_limits};
	struct error err;

	if (spank_context() != S_CTX_LOCAL && spank_context() != S_CTX_ALLOCATOR)
		return ESPANK_SUCCESS;
	for (int i = 0; i < argc; i++)
		if (!spank_settings_take(&settings, argv[i], &err))
			slurm_error("steward: plugstack.conf: %s, so it is ignored", err.text);
	if (spank_option_register(spank, &option) == ESPANK_SUCCESS)
		spare_sbatch_its_script();
	return ESPANK_SUCCESS;
}

/* Whatever comes of it, the job is sent: the hook has the last word, and gives the reasons. */
int slurm_spank_init_post_opt(spank_t spank, int argc, char **argv)
{
	struct reply reply;
	struct error err;

	(void)spank, (void)argc, (void)argv;
	/* Whoever is inside a job has an association. */
	if (!settings.enroll || getenv("SLURM_JOB_ID") || known_mark_is_fresh(cluster()))
		return ESPANK_SUCCESS;
	settings.enroll = false; /* this is called for each component of a heterogeneous job */
	if (!ask("enroll", settings.timeout_ms, &reply, &err))
		slurm_debug("steward: %s", err.text);
	else if (reply.error)
		slurm_debug("steward: %s", reply.error);
	else
		known_mark_renew(cluster());
	free(reply.payload);
	return ESPANK_SUCCESS;
}
