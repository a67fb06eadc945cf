#include "tools/write/new_rows.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/enroll/seen.h"
#include "common/plan/value.h"

bool new_rows_are_in(const struct site *site, const struct site_assoc *rows, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!site_find_assoc(site, rows[i].user, rows[i].account, rows[i].partition))
			return false;
	return true;
}

/* slurmctld acknowledges a commit before it has applied it. A question that fails is asked again
 * too: it can time out during the rebuild, or meet a restart. */
static struct site *await_until(int64_t deadline, const struct site_assoc *rows, size_t count,
                                struct error *err)
{
	const char **users = site_list_users(rows, count);
	struct names accounts = site_list_accounts(rows, count);
	const struct scope scope = {.users = users, .user_count = count, .accounts = &accounts};
	struct site *site;

	for (int64_t pause = 0;; clock_back_off(&pause)) {
		const bool last_try = clock_ms() > deadline;

		site = controller_load_assocs(&scope, err);
		if (last_try || (site && new_rows_are_in(site, rows, count)))
			break;
		site_destroy(site);
	}
	names_clear(&accounts);
	free(users);
	return site;
}

/* Each name in a question costs slurmctld a pass over all its rows, so one row is waited for first.
 */
struct site *new_rows_await(const struct site_assoc *rows, size_t count, struct error *err)
{
	const int64_t deadline = clock_ms() + CONFIRM_PATIENCE_S * INT64_C(1000);
	struct site *site = await_until(deadline, &rows[count - 1], 1, err);

	if (!site || count == 1)
		return site;
	site_destroy(site);
	return await_until(deadline, rows, count, err);
}

bool new_rows_note_seen(const struct writer *writer, const struct site_assoc *rows, size_t count,
                        struct error *err)
{
	return store_refresh(writer->seen, err) && seen_record(writer->seen, rows, count, err);
}

void audit_lines_add(struct audit_lines *lines, const struct audit_record *record)
{
	struct audit_record *copy = ARRAY_ADD(lines->items, lines->count);
	const char **texts[] = {&copy->user,   &copy->account, &copy->partition, &copy->what,
	                        &copy->before, &copy->after,   &copy->cause,     &copy->actor};

	*copy = *record;
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		*texts[i] = arena_strdup(&lines->texts, *texts[i]);
}

static void describe(const struct site *site, const struct site_assoc *row, enum field field,
                     uint32_t tres_id, struct names *values)
{
	const struct setting value = value_read((struct holder){.assoc = row}, field, tres_id);

	if (value_is_set(&value))
		names_add_line(values, "%s=%s", value_name(&value, &site->tres).text,
		               value_label(&value).text);
}

void audit_lines_add_row(struct audit_lines *lines, enum audit_kind kind, const struct site *site,
                         const struct site_assoc *row, const char *cause, const char *actor)
{
	static const enum field plain[] = {
		FIELD_MAX_JOBS,  FIELD_MAX_SUBMIT_JOBS, FIELD_GRP_JOBS, FIELD_GRP_SUBMIT_JOBS,
		FIELD_FAIRSHARE, FIELD_DEFAULT_QOS,     FIELD_QOS,      FIELD_CAP_QOS,
	};
	struct names values = {0};

	for (size_t i = 0; i < tres_set_count(row->grp_tres); i++)
		describe(site, row, FIELD_GRP_TRES, row->grp_tres->items[i].id, &values);
	for (size_t i = 0; i < COUNT_OF(plain); i++)
		describe(site, row, plain[i], 0, &values);

	char *limits = values.count ? names_join(&values, " ") : NULL;

	audit_lines_add(lines, &(struct audit_record){
				       .kind = kind,
				       .user = row->user,
				       .account = row->account,
				       .partition = row->partition,
				       .what = "association",
				       .before = kind == AUDIT_REMOVED ? limits : NULL,
				       .after = kind == AUDIT_REMOVED ? NULL : limits,
				       .cause = cause,
				       .actor = actor,
			       });
	free(limits);
	names_clear(&values);
}

bool audit_lines_write(struct audit_lines *lines, const struct writer *writer, struct error *err)
{
	const bool done =
		audit_append(writer->config->state_folder, lines->items, lines->count, err);

	free(lines->items);
	arena_clear(&lines->texts);
	*lines = (struct audit_lines){0};
	return done;
}
