/* Changes, as the audit log has them. */
#include <stdlib.h>

#include "common/base/text.h"
#include "common/state/audit.h"
#include "tools/write/reconcile_batch.h"

static const char *describe(struct arena *arena, const struct plan *plan,
                            const struct change *change)
{
	const struct label name = value_name(&change->after, &plan->after->tres);
	char what[3 * sizeof(name.text)] = "";

	if (change->holder.qos)
		text_append(what, sizeof(what), "%s", holder_label(change->holder).text);
	else if (change->kind == CHANGE_ADD)
		text_append(what, sizeof(what), "account below %s", change->after.text);
	if (change->kind != CHANGE_ADD)
		text_append(what, sizeof(what), "%s%s%s", what[0] ? " " : "", name.text,
		            change->kind == CHANGE_ADOPT ? " (adopted)" : "");
	return arena_strdup(arena, what);
}

static struct audit_record record_of(struct arena *arena, const struct writer *writer,
                                     const struct plan *plan, const struct change *change)
{
	const struct site_assoc *assoc = change->holder.assoc;
	struct audit_record record = {
		.kind = change->kind == CHANGE_ADD ? AUDIT_ADDED : AUDIT_CHANGED,
		.user = assoc ? assoc->user : NULL,
		.account = assoc ? assoc->account : NULL,
		.partition = assoc ? assoc->partition : NULL,
		.what = describe(arena, plan, change),
		.cause = arena_strdup(arena, change_cause(change).text),
		.actor = writer->actor,
	};

	if (writer->view->settings.mode == MODE_SHADOW)
		record.kind = AUDIT_SHADOWED;
	if (change->kind != CHANGE_ADD) {
		record.before = arena_strdup(arena, value_label(&change->before).text);
		record.after = arena_strdup(arena, value_label(&change->after).text);
	} else if (!change_has_record(change)) {
		record.after = arena_strdup(
			arena, cap_qos_label(change->holder.qos, &plan->after->tres).text);
	}
	return record;
}

bool changes_audit(const struct writer *writer, const struct plan *plan,
                   const struct changes *changes, struct error *err)
{
	struct audit_record *records = must_alloc(changes->count, sizeof(*records));
	struct arena arena = {0};

	for (size_t i = 0; i < changes->count; i++)
		records[i] = record_of(&arena, writer, plan, &changes->items[i]);

	const bool logged = !changes->count || audit_append(writer->config->state_folder, records,
	                                                    changes->count, err);

	arena_clear(&arena);
	free(records);
	return logged;
}

bool changes_audit_shadow(struct writer *writer, const struct plan *plan, struct error *err)
{
	struct changes unlogged = {0};
	struct map present = {0};

	for (size_t i = 0; i < plan->changes.count; i++) {
		const struct change *change = &plan->changes.items[i];
		char *key = must_format("%s\t%d/%u\t%s\t%s", holder_label(change->holder).text,
		                        (int)change->after.field, change->after.tres_id,
		                        value_label(&change->before).text,
		                        value_label(&change->after).text);

		map_add(&present, key);
		if (!map_find(&writer->shadowed, key))
			*ARRAY_ADD(unlogged.items, unlogged.count) = *change;
		free(key);
	}

	const bool logged = changes_audit(writer, plan, &unlogged, err);

	map_clear(logged ? &writer->shadowed : &present, NULL);
	if (logged)
		writer->shadowed = present;
	free(unlogged.items);
	return logged;
}
