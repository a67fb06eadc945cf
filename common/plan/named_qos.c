/* The job QOS of QOSName lines. They are made and kept, and never deleted. All clusters share them,
 * and each value is kept by the one that wrote it: the others take it for one set by hand. */
#include <string.h>

#include "common/base/text.h"
#include "common/plan/planner.h"
#include "common/site/qos.h"
#include "common/site/qos_list.h"

enum { RELATIVE_SINCE = 2311 };

static bool lacks_release(struct planner *planner, const struct limit_rule *rule)
{
	const struct site *cluster = planner->input->cluster;
	const bool is_relative =
		rule->field == FIELD_FLAGS && text_list_has(rule->text, "Relative");
	const uint32_t release = is_relative ? RELATIVE_SINCE : field_first_release(rule->field);

	if (cluster->config.version >= release || rule->kind == QUANTITY_UNLIMITED)
		return false;
	planner_say(&planner->plan->errors, &rule->origin,
	            "%s needs Slurm %u.%02u, and cluster %s runs %s. Until an upgrade, take it off "
	            "the line.",
	            is_relative ? "Flags=Relative" : field_name(rule->field), release / 100,
	            release % 100, cluster->cluster, cluster->config.release);
	return true;
}

static bool names_unknown_qos(struct planner *planner, const struct limit_rule *rule)
{
	const struct rules lists = {.qos.text = rule->field == FIELD_PREEMPT ? rule->text : NULL};
	const struct text_rule *found;
	const struct label unknown = qos_rules_unknown(planner->site, &lists, &found);

	if (found)
		planner_say(&planner->plan->errors, &rule->origin,
		            "unknown QOS %s. Correct the name, or add the line QOSName=%s",
		            unknown.text, unknown.text);
	return found;
}

/* Slurm's own defaults are read as unset. */
static struct setting setting_of(struct site *site, const struct limit_rule *rule, uint32_t tres_id)
{
	const enum field field = rule->field;
	struct setting value = {field, tres_id, AMOUNT_UNSET, .origin = &rule->origin};
	struct names names = {0};

	if (rule->kind == QUANTITY_NUMBER && (rule->number || fields[field].on_qos != QOS_SETTING))
		value.number = rule->number;
	if (field == FIELD_PREEMPT) {
		qos_list_add_items(&names, "", rule->text, NULL);
		value.text = qos_list_of(site, &names);
	} else if (rule->text && strcmp(rule->text, field == FIELD_FLAGS          ? "none"
	                                            : field == FIELD_PREEMPT_MODE ? "cluster"
	                                            : field == FIELD_USAGE_FACTOR ? "1"
	                                            : field == FIELD_DESCRIPTION  ? ""
	                                                                          : "0") != 0) {
		value.text = rule->text;
	}
	return value;
}

static void plan_rule(struct planner *planner, struct site_qos *qos, const struct limit_rule *rule)
{
	const struct tres_kind *kind =
		rule->tres ? tres_by_name(&planner->site->tres, rule->tres) : NULL;

	if (rule->tres && !kind)
		planner_say(&planner->plan->problems, &rule->origin,
		            "no cluster tracks %s, so this limit holds nobody. Add "
		            "AccountingStorageTRES=%s to slurm.conf and restart slurmctld. If that "
		            "line exists, add to its list.",
		            rule->tres, rule->tres);
	else if (lacks_release(planner, rule) || names_unknown_qos(planner, rule))
		decide_hold(planner, (struct holder){.qos = qos}, rule->field, kind ? kind->id : 0);
	else
		decide_qos(planner, qos, setting_of(planner->site, rule, kind ? kind->id : 0));
}

static void plan_values(struct planner *planner, struct site_qos *qos, const struct rules *rules)
{
	const struct site_qos before = *qos;
	bool lacks_tres = false; /* so a limit that has no line may be that line's, misspelt */

	for (size_t i = 0; rules && i < rules->limit_count; i++) {
		const char *tres = rules->limits[i].tres;

		plan_rule(planner, qos, &rules->limits[i]);
		lacks_tres |= tres && !tres_by_name(&planner->site->tres, tres);
	}
	for (struct setting value = VALUE_START;
	     value_next((struct holder){.qos = &before}, &value);) {
		const struct tres_kind *kind = tres_by_id(&planner->site->tres, value.tres_id);

		if (rules_limit(rules, value.field, kind ? kind->name : NULL)->origin.file)
			continue;
		if (lacks_tres && kind)
			decide_hold(planner, (struct holder){.qos = qos}, value.field,
			            value.tres_id);
		else
			decide_qos(planner, qos, value_unset(value.field, value.tres_id));
	}
}

void plan_named_qos(struct planner *planner)
{
	struct site *site = planner->site;

	for (size_t i = 0; !planner->input->options.has_some_users && i < site->qos_count; i++)
		if (strncmp(site->qos[i].name, "steward-", strlen("steward-")) != 0)
			plan_values(planner, &site->qos[i],
			            rules_find(&planner->input->view->qos, site->qos[i].name));
	qos_relate(site);
}
