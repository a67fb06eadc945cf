#include "tools/client/find_port.h"

#include "common/client/spank_settings.h"
#include "common/policy/view.h"
#include "tools/client/plugstack.h"

struct search {
	bool is_found;
	struct spank_settings settings;
};

uint16_t find_port_in_policy(const char *path, const char *cluster)
{
	struct names errors = {0};
	struct policy *policy = policy_load(path, &errors, NULL);
	struct view *view = view_create(policy, cluster, minute_of(time(NULL)));
	const uint16_t port = view->settings.port;

	view_destroy(view);
	policy_destroy(policy);
	names_clear(&errors);
	return port;
}

static void take_first_line(const struct plugstack_line *line, void *context)
{
	struct search *search = context;
	struct error ignored; /* the plugin reports it */

	for (size_t i = 0; !search->is_found && i < line->arguments.count; i++)
		spank_settings_take(&search->settings, line->arguments.items[i], &ignored);
	search->is_found = true;
}

uint16_t find_port_in_plugstack(const char *path)
{
	struct search search = {0};

	plugstack_read(path, take_first_line, &search);
	return search.settings.port;
}
