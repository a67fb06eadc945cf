#include "tests/unit/policy_text.h"

#include <inttypes.h>

#include "common/base/memory.h"
#include "common/base/text.h"
#include "tests/unit/kit.h"

struct policy *text_to_policy(const char *text)
{
	struct names errors = {0};
	struct policy *policy = policy_parse("f", text, strlen(text), &errors);

	if (errors.count)
		fail_msg("%s\nin:\n%.2000s", errors.items[0], text);
	assert_non_null(policy);
	return policy;
}

char *text_to_errors(const char *text)
{
	struct names errors = {0};

	if (policy_parse("f", text, strlen(text), &errors))
		fail_msg("no error in:\n%.2000s", text);

	char *joined = names_join(&errors, "\n");

	names_clear(&errors);
	return joined;
}

char *policy_to_text(const struct policy *policy)
{
	char *text = NULL;
	size_t size = 0;
	FILE *out = must_have(open_memstream(&text, &size));

	policy_print(policy, out);
	fclose(out);
	return text;
}

static void put_quantity(FILE *out, const char *label, const struct limit_rule *quantity)
{
	static const char *const units[] = {
		[QUANTITY_NUMBER] = "",        [QUANTITY_UNLIMITED] = " unlimited",
		[QUANTITY_PERCENT] = "/10000", [QUANTITY_CORES] = " cores",
		[QUANTITY_PER_CPU] = "/cpu",   [QUANTITY_PER_CORE] = "/core",
		[QUANTITY_PER_NODE] = "/node", [QUANTITY_PARENT] = " parent",
	};

	if (quantity->kind != QUANTITY_UNSET)
		fprintf(out, "%s: %s %" PRIu64 "%s\n", quantity->origin.subject, label,
		        quantity->number, units[quantity->kind]);
}

static void put_text(FILE *out, const char *label, const struct text_rule *rule)
{
	if (rule->text)
		fprintf(out, "%s: %s %s\n", rule->origin.subject, label, rule->text);
}

#define PUT(how, from, field) put_##how(out, #field, &(from)->field)

static void put_rules(FILE *out, const struct rules *rules)
{
	static const char *const labels[FIELD_COUNT] = {
		[FIELD_MAX_JOBS_PER_USER] = "max_jobs",
		[FIELD_MAX_SUBMIT_JOBS_PER_USER] = "max_submit_jobs",
		[FIELD_FAIRSHARE] = "user_fairshare",
		[FIELD_GRP_JOBS] = "grp_jobs",
		[FIELD_GRP_SUBMIT_JOBS] = "grp_submit_jobs"};

	for (const struct limit_rule *rule = rules->limits;
	     rule && rule < rules->limits + rules->limit_count; rule++)
		put_quantity(out,
		             rule->tres            ? rule->tres
		             : labels[rule->field] ? labels[rule->field]
		                                   : field_name(rule->field),
		             rule);
	PUT(quantity, rules, fairshare);
	PUT(text, rules, parent);
	PUT(text, rules, description);
	PUT(text, rules, organization);
	PUT(text, rules, default_qos);
	PUT(text, rules, qos);
	PUT(text, rules, qos_added);
	PUT(text, rules, qos_removed);
	PUT(text, rules, default_accounts);
	for (size_t i = 0; i < rules->choice_count; i++)
		put_text(out,
		         rules->choices[i].partition ? rules->choices[i].partition : "anywhere",
		         &rules->choices[i].accounts);
}

static void put_settings(FILE *out, const struct settings *settings)
{
	fprintf(out,
	        "mode %d choice %d scope %d oversize %d qos %d notify %d uid %u timeout %u share "
	        "%" PRIu64 " port %u\n",
	        settings->mode, settings->account_choice, settings->cap_scope, settings->oversize,
	        settings->cap_qos, settings->notify, settings->min_uid, settings->enroll_timeout,
	        settings->amount_per_share, settings->port);
	PUT(text, settings, allow_groups);
	PUT(text, settings, deny_users);
	PUT(text, settings, fallback_account);
	PUT(text, settings, contact);
}

static void put_view(FILE *out, const struct view *view)
{
	const struct rules_list *lists[] = {&view->accounts, &view->users, &view->partitions,
	                                    &view->pools, &view->qos};

	put_settings(out, &view->settings);
	put_rules(out, &view->cluster);
	for (size_t i = 0; i < COUNT_OF(lists); i++)
		for (size_t j = 0; j < lists[i]->count; j++)
			put_rules(out, &lists[i]->items[j]);
	for (size_t i = 0; i < view->group_count; i++) {
		const struct group_rule *rule = &view->groups[i];

		fprintf(out, "group %s: %s on %s below %s\n", rule->group ? rule->group : "-",
		        rule->account, rule->partition ? rule->partition : "-",
		        rule->parent ? rule->parent : "-");
	}
	for (size_t i = 0; i < view->investment_count; i++)
		fprintf(out, "investment %s: %s %" PRIu64 "\n", view->investments[i].name,
		        view->investments[i].account, view->investments[i].amount);
	fputs(view->has_investments ? "has investments\n" : "", out);
}

char *view_to_text(const struct policy *policy, const char *cluster, day_t day)
{
	char *text = NULL;
	size_t size = 0;
	FILE *out = must_have(open_memstream(&text, &size));
	struct view *view = view_create(policy, cluster, day);

	put_view(out, view);
	view_destroy(view);
	fclose(out);
	return text;
}
