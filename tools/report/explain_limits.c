/* Each association's limits: the value that Slurm enforces, beside what the policy says. */
#include <stdlib.h>

#include <string.h>

#include "common/plan/advice.h"
#include "common/policy/inheritance.h"
#include "common/site/value.h"
#include "tools/report/explain_parts.h"

struct shown_limit {
	const char *name;
	uint32_t tres_id; /* 0 for a job count */
	uint64_t in_force, in_use;
	struct limit wanted;
	const struct site_assoc *row;
};

char *explain_line(const struct origin *origin)
{
	return origin->until
	               ? must_format("%s, %s:%u, until %s", origin->subject, origin->file,
	                             origin->line, day_text(origin->until).text)
	               : must_format("%s, %s:%u", origin->subject, origin->file, origin->line);
}

uint64_t explain_use(const struct site *site, struct usage_key key, enum field field,
                     uint32_t tres_id)
{
	const struct usage usage = usage_find(site, key);

	if (fields[field].on_qos < QOS_PER_USER)
		return AMOUNT_UNSET;
	switch (fields[field].type) {
	case TYPE_TRES:
		return tres_set_used(usage.tres, tres_id);
	case TYPE_TRES_MINUTES:
		return tres_set_used(field == FIELD_GRP_TRES_MINS ? usage.spent_minutes
		                                                  : usage.booked_minutes,
		                     tres_id);
	case TYPE_JOBS:
		return strstr(field_name(field), "Submit") ? usage.submitted_jobs
		                                           : usage.running_jobs;
	case TYPE_MINUTES:
		return usage.wall_minutes;
	default:
		return AMOUNT_UNSET;
	}
}

static char *source_of(const struct subject *subject, const struct shown_limit *limit)
{
	const struct origin *origin = limit->wanted.origin;
	const char *of_access =
		explain_access_source(subject, limit->row, limit->in_force, limit->wanted.amount);

	if (of_access)
		return must_format("%s", of_access);
	if (!origin)
		return must_format("set outside the policy");

	char *line = explain_line(origin);

	if (limit->in_force == limit->wanted.amount)
		return line;

	char *both = must_format("%s; the policy says %s: %s",
	                         explain_is_applied(subject) ? "set by hand"
	                                                     : "set by hand or not applied yet",
	                         tres_amount_text(limit->tres_id, limit->wanted.amount).text, line);

	free(line);
	return both;
}

static void add_limit(const struct subject *subject, const struct shown_limit *limit,
                      struct json_object *list)
{
	const struct origin *origin = limit->wanted.origin;

	if (!origin && limit->in_force == AMOUNT_UNSET)
		return;

	struct json_object *entry = json_put_object(list, NULL);
	char *source = source_of(subject, limit);

	json_put_text(entry, "name", limit->name);
	json_put_number(entry, "limit", limit->in_force);
	json_put_text(entry, "limit_text", tres_amount_text(limit->tres_id, limit->in_force).text);
	json_put_number(entry, "in_use", limit->in_use);
	json_put_text(entry, "in_use_text", tres_amount_text(limit->tres_id, limit->in_use).text);
	json_put_number(entry, "policy_limit", limit->wanted.amount);
	json_put_text(entry, "policy_file", origin ? origin->file : NULL);
	json_put_number(entry, "policy_line", origin ? origin->line : AMOUNT_UNSET);
	json_put_text(entry, "source", source);
	free(source);
}

static uint64_t use_of(const struct site *site, const struct site_assoc *assoc, enum field field,
                       uint32_t tres_id)
{
	if (field == FIELD_GRP_TRES_RUN_MINS)
		return explain_use(site, (struct usage_key){.holder.assoc = assoc}, field, tres_id);
	if (field == FIELD_GRP_TRES)
		return tres_set_used(assoc->in_use, tres_id);
	return field == FIELD_MAX_JOBS ? assoc->running_jobs : assoc->submitted_jobs;
}

/* key is the field whose row has the policy's key. */
static void add_key(const struct subject *subject, const struct site_assoc *assoc,
                    const struct user_limits *wanted, enum field key, struct json_object *list)
{
	const struct tres_table *tres = &subject->site->tres;
	const enum field field = fields[key].placed_in;

	for (size_t i = 0; i < (field_is_tres(field) ? tres->count : 1); i++) {
		const uint32_t id = field_is_tres(field) ? tres->items[i].id : 0;
		const struct setting value = value_read((struct holder){.assoc = assoc}, field, id);
		const struct label name = value_name(&value, tres);

		add_limit(subject,
		          &(struct shown_limit){
				  field == FIELD_GRP_TRES ? tres->items[i].name : name.text, id,
				  value.number == COUNT_LARGEST ? AMOUNT_UNSET : value.number,
				  use_of(subject->site, assoc, field, id),
				  limits_get(wanted, key, id), assoc},
		          list);
	}
}

static void add_assoc(const struct subject *subject, const struct site_assoc *assoc,
                      struct limits *limits, struct json_object *entry)
{
	const struct user_limits *wanted = limits_for(limits, assoc->user, assoc->account, NULL);

	json_put_text(entry, "account", assoc->account);
	json_put_text(entry, "partition", assoc->partition);
	json_put_number(entry, "running_jobs", assoc->running_jobs);
	json_put_number(entry, "submitted_jobs", assoc->submitted_jobs);

	struct json_object *list = json_put_array(entry, "limits");

	for (enum field key = 0; key < FIELD_COUNT; key++)
		if (field_is_ceiling(key) && fields[key].on_qos == QOS_PER_USER)
			add_key(subject, assoc, wanted, key, list);
	explain_other_limits(subject, assoc, json_put_array(entry, "other_limits"));
}

static void note_threads(const struct subject *subject)
{
	const struct site *site = subject->site;

	for (size_t i = 0; site->config.allocates_cores && i < site->nodes.count; i++) {
		const struct node_shape *shape = &site->nodes.items[i];

		if (shape->cores && shape->cpus > shape->cores) {
			explain_note(
				subject,
				"A cap counts the CPUs that were allocated, not those asked for: "
				"jobs get whole cores, and a core here has %u CPUs (threads).",
				shape->cpus / shape->cores);
			return;
		}
	}
}

static void note_overriding_qos(const struct subject *subject)
{
	const struct view *view = subject->request->view;
	const struct site *site = subject->site;
	struct names advice = {0};

	advise_overriding_qos(view, site, site, &advice);
	for (size_t i = 0; i < advice.count; i++)
		explain_note(subject, "%s", advice.items[i]);
	names_clear(&advice);
}

void explain_limits(const struct subject *subject)
{
	struct limits *limits = limits_create(subject->request->view, subject->site, subject->site);
	struct json_object *list = json_put_array(subject->report, "associations");
	const struct site_assoc *assocs = subject->site->assocs;

	for (size_t i = subject->site->account_count; i < subject->site->assoc_count; i++)
		if (assocs[i].uid == subject->uid)
			add_assoc(subject, &assocs[i], limits, json_put_object(list, NULL));
	if (json_object_array_length(list)) {
		note_threads(subject);
		note_overriding_qos(subject);
	}
	limits_destroy(limits);
}
