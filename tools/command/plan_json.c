/* A plan for programs. Every association is listed. */
#include "tools/command/plan_report.h"
#include "tools/report/balance.h"

static void put_value(struct json_object *parent, const char *key, const struct setting *value)
{
	if (field_is_text(value->field))
		json_put_text(parent, key, value->text);
	else if (!field_is_tres(value->field) && value->number == field_largest(value->field))
		json_put_text(parent, key, value_label(value).text); /* "unlimited" or "parent" */
	else
		json_put_number(parent, key, value->number);
}

static void put_tres(struct json_object *parent, const struct plan *plan, uint32_t id)
{
	const struct tres_kind *kind = tres_by_id(&plan->after->tres, id);

	json_put_text(parent, "tres", kind ? kind->name : NULL);
}

static void put_holder(struct json_object *object, struct holder holder)
{
	if (holder.qos) {
		json_put_text(object, "qos", holder.qos->name);
		return;
	}
	json_put_text(object, "account", holder.assoc->account);
	json_put_text(object, "user", holder.assoc->user);
	json_put_text(object, "partition", holder.assoc->partition);
}

static void put_group(struct json_object *list, const struct plan *plan,
                      const struct change_group *group)
{
	static const char *const actions[] = {[CHANGE_ADD] = "create",
	                                      [CHANGE_SET] = "set",
	                                      [CHANGE_KEEP] = "keep",
	                                      [CHANGE_ADOPT] = "adopt"};
	const struct change *change = group->items[0];
	const bool new_qos = change->kind == CHANGE_ADD && change->holder.qos;
	struct json_object *object = json_put_object(list, NULL);

	json_put_text(object, "action", actions[change->kind]);
	json_put_text(object, "cause",
	              change->origin || change->cause ? change_cause(change).text : NULL);
	json_put_text(object, "field", new_qos ? NULL : field_name(change->after.field));
	put_tres(object, plan, change->after.tres_id);
	put_value(object, "before", &change->before);
	put_value(object, "after", &change->after);
	json_put_number(object, "count", group->count);

	struct json_object *targets = json_put_array(object, "targets");

	for (size_t i = 0; i < group->count; i++)
		put_holder(json_put_object(targets, NULL), group->items[i]->holder);
}

static void put_groups(struct json_object *document, const char *key, const struct plan *plan,
                       const struct change_groups *groups)
{
	struct json_object *list = json_put_array(document, key);

	for (size_t i = 0; i < groups->count; i++)
		put_group(list, plan, &groups->items[i]);
}

static struct json_object *put_job(struct json_object *list, const struct affected_job *job)
{
	struct json_object *object = json_put_object(list, NULL);

	json_put_number(object, "job", job->id);
	put_holder(object, job->owner);
	json_put_text(object, "limit", job->limit_name.text);
	return object;
}

static void put_affected(struct json_object *document, const struct plan_report *report)
{
	struct json_object *stranded = json_put_array(document, "stranded_jobs");
	struct json_object *released = json_put_array(document, "released_jobs");

	for (size_t i = 0; i < report->stranded.count; i++) {
		const struct job_limit *limit = &report->stranded.items[i].limit;
		struct json_object *object = put_job(stranded, &report->stranded.items[i]);

		json_put_text(object, "tres", limit->tres ? limit->tres->name : NULL);
		json_put_number(object, "requested", limit->need);
		json_put_number(object, "cap", limit->value);
	}
	for (size_t i = 0; i < report->released.count; i++)
		json_put_number(put_job(released, &report->released.items[i]), "tasks",
		                report->released.items[i].tasks);
}

struct json_object *plan_json(const struct plan_report *report)
{
	const struct plan *plan = report->plan;
	struct json_object *document = must_have(json_object_new_object());

	json_put_text(document, "cluster", plan->after->cluster);
	put_groups(document, "changes", plan, &report->changes);
	put_groups(document, "set_by_hand", plan, &report->kept);
	put_groups(document, "adopted", plan, &report->adopted);
	put_groups(document, "unmentioned", plan, &report->unmentioned);
	put_affected(document, report);
	access_report_put(document, &report->standings, NULL);
	json_put_lines(document, "access_notes", &report->access_notes);
	json_put_lines(document, "warnings", &report->warnings);
	json_put_lines(document, "exceptions", &report->exceptions);
	json_put_lines(document, "slurm_conf", &report->conf_lines);
	json_put_lines(document, "errors", &plan->errors);

	struct json_object *budgets = json_put_array(document, "budgets");

	for (size_t i = 0; i < plan->budgets->count; i++)
		balance_put(budgets, &plan->budgets->items[i], plan->budgets->read_at);
	return document;
}
