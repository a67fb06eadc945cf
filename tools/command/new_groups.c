#include "tools/command/new_groups.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/access/lines.h"
#include "common/base/text.h"
#include "common/state/saved_policy.h"
#include "tools/nss/identity.h"

static bool is_in_force(const struct view *old, const struct group_rule *rule)
{
	for (const struct group_rule *at = old->groups; at && at < old->groups + old->group_count;
	     at++)
		if (text_compare(at->group, rule->group) == 0 &&
		    text_compare(at->account, rule->account) == 0 &&
		    text_compare(at->partition, rule->partition) == 0 &&
		    text_compare(at->parent, rule->parent) == 0)
			return true;
	return false;
}

/* "a, b, and 3 more", for the caller to free. Clears the names. */
static char *join_some(struct names *names, size_t most_named)
{
	names_sort(names);

	char *list = names_join_first(&(struct names){names->items, MIN(names->count, most_named)},
	                              names->count);

	names_clear(names);
	return list;
}

static char *describe_named(const struct group_rule *rule, size_t most_named)
{
	struct names members = {0};
	struct error why;

	if (!identity_group_members(rule->group, &members, &why))
		return must_format("group %s (%s)", rule->group, why.text);

	char *list = join_some(&members, most_named);
	char *text =
		must_format("group %s (%s)", rule->group, *list ? list : "it lists no members");

	free(list);
	return text;
}

/* For GroupName=DEFAULT. A name service may not list its groups, so this works back from the name
 * of each account to the group that %g would stand for. */
static char *describe_default(const struct view *view, const struct site *site,
                              const struct group_rule *rule, size_t most_named)
{
	if (rule->parent || !strstr(rule->account, "%g"))
		return must_strdup("every primary group that no line names, private ones aside,");

	struct names groups = {0};

	for (size_t i = 0; i < site->account_count; i++) {
		const char *account = site->assocs[i].account;
		struct label found = text_unexpand(rule->account, 'g', account);
		char *group = found.text;

		if (!*group || strcmp(account, "root") == 0)
			continue;
		if (lines_find(rule, 1, group, account, rule->partition) &&
		    lines_granting_group(view, &(struct identity){.primary_group = group}, account,
		                         rule->partition) &&
		    identity_may_have_group(group))
			names_add(&groups, group);
	}

	char *list = join_some(&groups, most_named);
	char *text = must_format("the primary groups that have an account (%s)",
	                         *list ? list : "none yet");

	free(list);
	return text;
}

void new_groups_find(const struct view *view, const struct site *site, const char *state_folder,
                     size_t most_named, struct names *lines)
{
	struct policy *saved = NULL;
	struct error unread;

	saved_policy_read(state_folder, &saved, &unread);

	struct view *old = view_create(saved, site->cluster, view->day);

	for (size_t i = 0; i < view->group_count; i++) {
		const struct group_rule *rule = &view->groups[i];

		if (is_in_force(old, rule))
			continue;

		char *who = rule->group ? describe_named(rule, most_named)
		                        : describe_default(view, site, rule, most_named);

		names_add_line(lines, "%s:%u would let %s into account %s%s%s", rule->origin.file,
		               rule->origin.line, who, rule->account,
		               rule->partition ? " on partition " : "",
		               rule->partition ? rule->partition : "");
		free(who);
	}
	view_destroy(old);
	policy_destroy(saved);
}
