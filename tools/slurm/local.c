#include "tools/slurm/local.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/base/text.h"
#include "common/client/credential.h"
#include "tools/slurm/compat.h"

/* Exported by every release. It also finds what a configless client has fetched into memory. */
char *slurm_get_extra_conf_path(const char *name);

static char *munge_socket(const char *auth_info)
{
	const struct span socket = credential_socket_in(auth_info);

	return socket.length ? must_format("%.*s", SPAN_ARGS(socket)) : NULL;
}

/* The agent is SlurmUser already, and so needs no name service for this. */
static gid_t group_of(uid_t uid)
{
	const struct passwd *entry = uid == geteuid() ? NULL : getpwuid(uid);

	return entry ? entry->pw_gid : getegid();
}

static void do_nothing(int signal_number)
{
	(void)signal_number;
}

/* libslurm writes to sockets with plain write(). Unlike SIG_IGN, a handler is not inherited by
 * the programs that we start. */
static void survive_broken_sockets(void)
{
	const struct sigaction action = {.sa_handler = do_nothing, .sa_flags = SA_RESTART};

	sigaction(SIGPIPE, &action, NULL);
}

/* If stdout or stderr is closed, a socket of libslurm's would get its number, and with it our
 * output. stdout is opened read-only, so that writing to it still fails. */
static void fill_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", fd == STDERR_FILENO ? O_WRONLY : O_RDONLY);
}

bool local_start(const char *path, struct local_config *config, struct error *err)
{
	const char *named = path ? path : getenv("SLURM_CONF");

	/* libslurm would wait a minute for the file to appear. */
	if (named && access(named, R_OK) != 0)
		return error_set(err, "cannot read %s: %s", named, strerror(errno));
	survive_broken_sockets();
	fill_closed_streams();
	slurm_init(path);
	if (!slurm_conf.cluster_name || !slurm_conf.state_save_location)
		return error_set(err, "no slurm.conf was found: set SLURM_CONF to its path");

	char *cluster = must_strdup(slurm_conf.cluster_name);

	text_lower(cluster);
	*config = (struct local_config){.cluster = cluster,
	                                .state_save_location =
	                                        must_strdup(slurm_conf.state_save_location)};
	config->policy_path = file_beside(span_of(slurm_conf.slurm_conf).start, "steward.conf");
	config->state_folder = must_format("%s/steward", slurm_conf.state_save_location);
	config->plugstack_path = slurm_conf.plugstack ? must_strdup(slurm_conf.plugstack)
	                                              : slurm_get_extra_conf_path("plugstack.conf");
	config->munge_socket = munge_socket(slurm_conf.authinfo);
	config->plugin_dir = must_strdup(slurm_conf.plugindir);
	config->job_submit_plugins = must_strdup(slurm_conf.job_submit_plugins);
	config->slurm_uid = slurm_conf.slurm_user_id;
	config->slurm_gid = group_of(config->slurm_uid);
	for (uint32_t i = 0; i < slurm_conf.control_cnt; i++)
		if (slurm_conf.control_addr[i])
			names_add(&config->controllers, slurm_conf.control_addr[i]);
	return true;
}

/* As slurmctld finds itself: by the full or the short host name, in the same letter case. A line
 * may list several hosts that share an address. */
static bool names_this_host(const char *machines)
{
	char full[HOST_NAME_MAX + 1] = "", brief[sizeof(full)];
	struct span machine;

	gethostname(full, sizeof(full) - 1);
	text_copy(brief, sizeof(brief), full);
	brief[strcspn(brief, ".")] = '\0';
	while (text_next_item(&machines, &machine))
		if (span_equals(machine, full) || span_equals(machine, brief))
			return true;
	return false;
}

static void swap_with_first(char **items, uint32_t index)
{
	char *first = items[0];

	items[0] = items[index];
	items[index] = first;
}

/* Knowing of one controller only, libslurm neither tries another nor waits for a takeover. */
void local_pin_controller(struct local_config *config)
{
	for (uint32_t i = 0; slurm_conf.control_cnt > 1 && i < slurm_conf.control_cnt; i++) {
		if (!slurm_conf.control_addr[i] || !names_this_host(slurm_conf.control_machine[i]))
			continue;
		swap_with_first(slurm_conf.control_addr, i);
		swap_with_first(slurm_conf.control_machine, i);
		slurm_conf.control_cnt = 1;
		config->controller_index = i;

		/* SlurmctldAddr leads to whichever controller is active. */
		slurm_xfree_ptr(slurm_conf.slurmctld_addr);
		slurm_conf.slurmctld_addr = NULL;
	}
}
