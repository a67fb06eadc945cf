#include "tools/write/audit_lines.h"

#include <stdlib.h>

#include "common/base/text.h"

void audit_lines_add(struct audit_lines *lines, const struct audit_record *record)
{
	struct audit_record *copy = ARRAY_ADD(lines->items, lines->count);
	const char **texts[] = {&copy->user,   &copy->account, &copy->partition, &copy->what,
	                        &copy->before, &copy->after,   &copy->cause,     &copy->actor};

	*copy = *record;
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		*texts[i] = arena_strdup(&lines->texts, *texts[i]);
}

/* "GrpTRES=cpu=8 MaxJobs=2", or NULL if nothing is set. The caller frees it. */
static char *list_values(const struct site *site, const struct site_assoc *assoc)
{
	struct names values = {0};

	for (struct setting value = VALUE_START;
	     value_next((struct holder){.assoc = assoc}, &value);)
		if (value.field != FIELD_IS_DEFAULT)
			names_add_line(&values, "%s=%s", value_name(&value, &site->tres).text,
			               value_label(&value).text);

	char *list = values.count ? names_join(&values, " ") : NULL;

	names_clear(&values);
	return list;
}

static enum audit_kind kind_of(const struct change *change)
{
	if (change->kind == CHANGE_ADD)
		return AUDIT_ADDED;
	return change->kind == CHANGE_REMOVE ? AUDIT_REMOVED : AUDIT_CHANGED;
}

void audit_lines_add_change(struct audit_lines *lines, const struct site *site,
                            const struct change *change, const struct site_assoc *stored)
{
	const struct site_assoc *assoc = change->holder.assoc;
	const struct label cause = change_cause(change), before = value_label(&change->before);
	const bool is_value = kind_of(change) == AUDIT_CHANGED;
	struct label after = value_label(&change->after);
	char what[3 * sizeof(struct label)] = "", *values = NULL;
	struct audit_record record = {
		.kind = lines->is_shadow ? AUDIT_SHADOWED : kind_of(change),
		.user = assoc ? assoc->user : NULL,
		.account = assoc ? assoc->account : NULL,
		.partition = assoc ? assoc->partition : NULL,
		.what = what,
		.cause = is_value || change->origin || change->cause ? cause.text : NULL,
		.actor = lines->actor,
	};

	/* Without the former default in original, the line is left to the caller. */
	if (change->after.field == FIELD_IS_DEFAULT) {
		record.account = record.partition = NULL;
		record.what = "DefaultAccount";
		record.before = change->original;
		record.after = assoc ? assoc->account : NULL;
		if (change->original)
			audit_lines_add(lines, &record);
		return;
	}
	if (!assoc)
		text_copy(what, sizeof(what), holder_label(change->holder).text);
	if (is_value) {
		text_append(what, sizeof(what), "%s%s%s", assoc ? "" : " ",
		            value_name(&change->after, &site->tres).text,
		            change->kind == CHANGE_ADOPT ? " (adopted)" : "");
		record.before = before.text;
		record.after = after.text;
	} else if (assoc && assoc->user) {
		record.what = "association";
		*(change->kind == CHANGE_ADD ? &record.after : &record.before) = values =
			list_values(site, stored ? stored : assoc);
	} else if (assoc) {
		text_append(what, sizeof(what), "account below %s", change->after.text);
	} else if (change->kind == CHANGE_ADD && change->holder.qos->is_exception) {
		after = exception_label(change->holder.qos, site);
		record.after = after.text;
	}
	audit_lines_add(lines, &record);
	free(values);
}

void audit_lines_add_grants(struct audit_lines *lines, const struct plan *plan,
                            const struct view *view)
{
	for (size_t i = 0; i < plan->grant_count; i++) {
		const struct adopted_grant *grant = &plan->grants[i];

		audit_lines_add(lines, &(struct audit_record){
					       0, AUDIT_CHANGED, grant->user, grant->account,
					       grant->partition, "follows group (adopted)",
					       .after = grant->group, .actor = lines->actor});
	}
	for (size_t i = 0; view->settings.lapsed == LAPSED_REPORT && i < plan->lapse_count; i++) {
		const struct lapse *lapse = &plan->lapses[i];

		if (lapse->is_new)
			audit_lines_add(lines,
			                &(struct audit_record){
						0, AUDIT_CHANGED, lapse->user, lapse->account,
						lapse->partition, "lapsed, and stays open",
						.cause = lapse->why, .actor = lines->actor});
	}
}

bool audit_lines_write(struct audit_lines *lines, const struct writer *writer, struct error *err)
{
	struct error failure;
	const bool done = !lines->count || audit_append(writer->config->state_folder, lines->items,
	                                                lines->count, &failure);

	free(lines->items);
	arena_clear(&lines->texts);
	lines->items = NULL;
	lines->count = 0;
	if (!done)
		*err = failure;
	return done;
}
