#include "tools/command/context.h"

#include <errno.h>
#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/policy/edit.h"
#include "common/state/folder.h"
#include "common/state/saved_policy.h"
#include "tools/client/agent_socket.h"
#include "tools/command/verb.h"
#include "tools/nss/identity.h"
#include "tools/report/output.h"

const struct local_config *context_config(void)
{
	static struct local_config config;
	struct error err;

	if (config.cluster)
		return &config;
	if (!local_start(NULL, &config, &err)) {
		verb_failed("%s", err.text);
		return NULL;
	}
	folder_use_time_zone(config.state_folder);
	return &config;
}

bool context_is_admin(const struct local_config *config)
{
	return local_is_admin(config, geteuid());
}

bool context_is_controller(const struct local_config *config)
{
	return access(config->state_save_location, F_OK) == 0;
}

const struct local_config *context_admin_config(void)
{
	const struct local_config *config = context_config();

	if (!config || context_is_admin(config))
		return config;
	verb_failed("only root and SlurmUser may do this. \"steward explain\" shows your own "
	            "accounts and limits");
	return NULL;
}

struct policy *context_load_policy(const char *path)
{
	const struct local_config *config = path ? NULL : context_config();
	struct names errors = {0};

	if (!path && !config)
		return NULL;

	struct policy *policy = policy_load(path ? path : config->policy_path, &errors, NULL);

	for (size_t i = 0; i < errors.count; i++)
		output_line(stderr, "%s", errors.items[i]);
	names_clear(&errors);
	return policy;
}

static bool become_slurm_user(const struct local_config *config)
{
	if (geteuid() == config->slurm_uid ||
	    (setgroups(1, &config->slurm_gid) == 0 && setgid(config->slurm_gid) == 0 &&
	     setuid(config->slurm_uid) == 0))
		return true;
	verb_failed("cannot become SlurmUser: %s", strerror(errno));
	return false;
}

static bool had_policy(const struct local_config *config)
{
	struct policy *saved = NULL;
	struct error err;
	const bool had = !saved_policy_read(config->state_folder, &saved, &err) || saved;

	policy_destroy(saved);
	return had;
}

bool context_never_had_policy(const struct local_config *config)
{
	return access(config->policy_path, F_OK) != 0 && errno == ENOENT && !had_policy(config);
}

bool context_policy_vanished(const struct local_config *config, struct error *why)
{
	enum { LONGEST_BLANK = 64 * 1024 };
	size_t size;
	char *text = file_read(config->policy_path, LONGEST_BLANK, &size, why);
	const bool missing = !text && errno == ENOENT;
	const bool blank = text && strspn(text, " \t\r\n") == size;

	free(text);
	error_set(why,
	          "%s is %s, so the last good policy stays in force. To remove all of "
	          "steward's limits, leave only a comment and the GroupName lines in the file, and "
	          "run steward apply.",
	          config->policy_path, missing ? "missing" : "empty");
	return (missing || blank) && had_policy(config);
}

/* For the audit log: the person who ran sudo, and not root. */
static char *actor_name(void)
{
	const char *sudo_user = getenv("SUDO_USER");
	char *name = sudo_user && *sudo_user ? must_strdup(sudo_user) : identity_name(getuid());

	return name ? name : must_format("uid %u", getuid());
}

/* As the agent would refuse the edit, so does every verb. Prints each fault. */
static bool has_misspellings(const struct admin_context *context)
{
	struct policy *saved = NULL;
	struct names faults = {0};
	struct error err;

	if (!context->policy || !saved_policy_read(context->config->state_folder, &saved, &err) ||
	    !saved)
		return false;

	struct names users = edit_list_changed_users(saved, context->policy);
	const struct scope scope = {.users = (const char *const *)users.items,
	                            .user_count = users.count};
	struct site *with_users = users.count ? controller_load_site(&scope, &err) : NULL;

	edit_find_misspellings(saved, context->policy, with_users ? with_users : context->cluster,
	                       &faults);
	for (size_t i = 0; i < faults.count; i++)
		output_line(stderr, "%s", faults.items[i]);

	const bool has_any = faults.count;

	names_clear(&faults);
	names_clear(&users);
	site_destroy(with_users);
	policy_destroy(saved);
	return has_any;
}

bool admin_context_open(struct admin_context *context, const char *policy_path)
{
	const struct local_config *config = context_admin_config();
	struct error err;

	*context = (struct admin_context){.config = config};
	if (!config)
		return false;
	if (!policy_path && context_policy_vanished(config, &err)) {
		verb_failed("%s", err.text);
		return false;
	}
	if ((policy_path || !context_never_had_policy(config)) &&
	    !(context->policy = context_load_policy(policy_path)))
		return false;
	context->actor = actor_name();
	if (become_slurm_user(config) &&
	    !(context->cluster = controller_load_site(&(struct scope){0}, &err)))
		verb_failed("%s", err.text);
	if (!context->cluster || has_misspellings(context)) {
		admin_context_close(context);
		return false;
	}
	context->view = view_create(context->policy, config->cluster, minute_of(time(NULL)));
	context->writer = writer_create(config);
	context->writer->view = context->view;
	context->writer->cluster = context->cluster;
	context->writer->actor = context->actor;
	return true;
}

bool admin_context_open_saved(struct admin_context *context, const char *policy_path,
                              const char *saved_path)
{
	enum { LARGEST_DUMP = 1 << 30 };
	struct error err;
	size_t size;
	char *text = file_read(saved_path, LARGEST_DUMP, &size, &err);

	*context = (struct admin_context){.saved = text ? saved_site_parse(text, &err) : NULL};
	if (!context->saved)
		verb_failed("%s%s%s", text ? saved_path : "", text ? " " : "", err.text);
	free(text);
	if (!context->saved || !(context->policy = context_load_policy(policy_path))) {
		admin_context_close(context);
		return false;
	}
	context->cluster = context->saved->cluster;
	context->view =
		view_create(context->policy, context->cluster->cluster, minute_of(time(NULL)));
	return true;
}

void admin_context_close(struct admin_context *context)
{
	writer_destroy(context->writer);
	if (!context->saved)
		site_destroy(context->cluster);
	saved_site_destroy(context->saved);
	view_destroy(context->view);
	policy_destroy(context->policy);
	free(context->actor);
	*context = (struct admin_context){0};
}
