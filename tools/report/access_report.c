#include "tools/report/access_report.h"

#include <string.h>

#include "common/state/ownership.h"

struct standings access_report_find(const struct view *view, const struct site *site,
                                    const char *state_folder, const struct plan *plan)
{
	struct store *owned = ownership_create(state_folder);
	struct error unread;

	if (store_refresh(owned, &unread) && plan)
		plan_update_records(plan, owned);

	const struct standings standings = standings_find(view, site, owned, time(NULL));

	store_destroy(owned);
	return standings;
}

void access_report_put(struct json_object *parent, const struct standings *standings,
                       const char *account)
{
	struct json_object *list = json_put_array(parent, "access");

	for (size_t i = 0; i < standings->count; i++) {
		const struct standing *standing = &standings->items[i];

		if (account && strcmp(standing->assoc->account, account) != 0)
			continue;

		struct json_object *item = json_put_object(list, NULL);

		json_put_text(item, "account", standing->assoc->account);
		json_put_text(item, "user", standing->assoc->user);
		json_put_text(item, "partition", standing->assoc->partition);
		json_put_text(item, "state", standing_name(standing->kind));
		json_put_text(item, "cause", standing->cause);
	}
}
