#include "common/plan/change.h"

#include "common/base/text.h"

void changes_add(struct changes *changes, struct change change)
{
	*ARRAY_ADD(changes->items, changes->count) = change;
}

struct change change_for_access(const struct site_assoc *assoc, struct setting after,
                                const char *cause, const char *original)
{
	const struct holder holder = {.assoc = assoc};

	return (struct change){.kind = CHANGE_SET,
	                       .holder = holder,
	                       .before = value_read(holder, after.field, after.tres_id),
	                       .after = after,
	                       .cause = cause,
	                       .original = original,
	                       .is_for_access = true};
}

bool change_is_structural(const struct change *change)
{
	return change->kind == CHANGE_ADD || change->kind == CHANGE_REMOVE ||
	       change->after.field == FIELD_PARENT;
}

bool change_has_record(const struct change *change)
{
	return change->holder.qos ? !change->holder.qos->is_exception
	                          : change->after.field != FIELD_EXCEPTION_QOS &&
	                                    change->after.field != FIELD_IS_DEFAULT;
}

struct label change_cause(const struct change *change)
{
	if (change->origin && change->origin->file)
		return label_of("%s:%u", change->origin->file, change->origin->line);
	return label_of("%s", change->cause ? change->cause : "no longer in the policy");
}
