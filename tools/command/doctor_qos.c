/* Checks of what other tools do with QOS. */
#include "tools/command/doctor.h"

#include <stdlib.h>
#include <time.h>

#include "common/base/text.h"
#include "common/caps/job_qos.h"
#include "common/site/own_qos.h"
#include "common/state/audit.h"

/* A portal can hand a pause out at any moment, so it does not matter whether anyone holds it yet.
 */
void check_pauses(struct checked_site *checked, struct findings *found)
{
	const struct site *site = checked->cluster;

	for (const struct site_qos *qos = site->qos; qos < site->qos + site->qos_count; qos++) {
		const struct site_qos *cancelling = NULL;

		for (size_t i = 0; !qos->original && i < site->qos_count; i++)
			if (own_qos_is(site, site->qos[i].name) &&
			    job_qos_pause_is_cancelled(qos, &site->qos[i]))
				cancelling = &site->qos[i];
		if (!cancelling)
			continue;

		char *cure = job_qos_cure(site, site, qos);

		names_add_line(&found->warnings,
		               "QOS %s has a limit of 0, which QOS %s would cancel. The plugin "
		               "refuses new jobs in it, but jobs that wait already can start. %s",
		               qos->name, cancelling->name, cure);
		free(cure);
	}
}

struct returns {
	time_t since;
	struct map counts; /* by association and the entries that were written */
	struct names users;
};

/* An entry is added once when its exception begins, so the same write again is a return. */
static void note_return(const struct audit_record *record, void *context)
{
	enum { OFTEN = 3 };
	struct returns *returns = context;

	if (record->kind != AUDIT_CHANGED || record->time < returns->since || !record->user ||
	    !record->account || !record->before || !record->after ||
	    !span_matches(span_of(record->what), field_name(FIELD_EXCEPTION_QOS)))
		return;

	struct map_entry *times = map_add_format(
		&returns->counts, "%s %s %s %s %s", record->user, record->account,
		record->partition ? record->partition : "", record->before, record->after);

	if (++times->number == OFTEN && !names_has(&returns->users, record->user) &&
	    returns->users.count < MOST_NAMED)
		names_add(&returns->users, record->user);
}

void check_exception_entries(struct checked_site *checked, struct findings *found)
{
	enum { WEEK = 7 * 24 * 60 * 60 };
	struct returns returns = {.since = time(NULL) - WEEK};
	struct error err;

	if (!audit_read(checked->config->state_folder, note_return, &returns, &err))
		names_add_line(&found->warnings, "the audit log was not checked: %s", err.text);

	char *list = names_join(&returns.users, ", ");

	if (returns.users.count)
		names_add_line(&found->warnings,
		               "something keeps taking the exception QOS off the QOS list of %s. "
		               "steward puts it back, but meanwhile their jobs are refused and "
		               "waiting ones lose their age. Have that portal or script leave QOS "
		               "named steward-* alone.",
		               list);
	free(list);
	names_clear(&returns.users);
	map_clear(&returns.counts, NULL);
}
