/* Makes the lines for accounts and users from the values that stand where the policy would write
 * them. inherited.c places the values that the policy hands down, and qos_lines.c does the QOS. */
#include "common/import/importer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/budget/balances.h"
#include "common/policy/desired.h"
#include "common/policy/model.h"
#include "common/site/account_tree.h"
#include "common/site/own_qos.h"
#include "common/state/ownership.h"

/* Whether a line about this account or user would write the field on this very association. */
static bool is_assoc_field(enum field field, const struct site_assoc *assoc)
{
	const enum field key = field_limit_in(field, assoc->user);

	if (field == FIELD_QOS || field == FIELD_DEFAULT_QOS)
		return true;
	return key != FIELD_COUNT && fields[key].placing == PLACING_HANDED_DOWN &&
	       !(assoc->user && strcmp(assoc->user, "root") == 0);
}

static struct setting own_value(const struct site_assoc *assoc, const struct setting *like)
{
	return value_read((struct holder){.assoc = assoc}, like->field, like->tres_id);
}

/* The names in list that follow sign. */
static void say_qos(struct line_draft *draft, const char *key, const char *list, const char *sign)
{
	struct names names = {0};

	for (struct span item; text_next_item(&list, &item);) {
		const bool is_signed = *item.start == '+' || *item.start == '-';

		if (is_signed ? *item.start == *sign : !*sign)
			names_add_line(&names, "%.*s", (int)item.length - is_signed,
			               item.start + is_signed);
	}

	char *joined = names_join(&names, ",");

	if (names.count)
		draft_say_text(draft, key, joined);
	free(joined);
	names_clear(&names);
}

/* Whether the nearest account above that sets this limit sets a real one. */
static bool is_limited_above(const struct site *site, const struct site_assoc *assoc,
                             const struct setting *like)
{
	for (size_t depth = 0; (assoc = site_parent(site, assoc)) && depth < site->account_count;
	     depth++) {
		const struct setting value = own_value(assoc, like);

		if (value_is_set(&value))
			return value.number != field_largest(like->field);
	}
	return false;
}

/* The largest number is how the planner writes "unlimited" below a limit, and elsewhere it leaves
 * the limit unset: so both are the same line. */
static bool is_unlimited(const struct site *site, const struct site_assoc *assoc,
                         const struct setting *like)
{
	return !field_is_text(like->field) && like->field != FIELD_PRIORITY &&
	       own_value(assoc, like).number == (is_limited_above(site, assoc, like)
	                                                 ? field_largest(like->field)
	                                                 : AMOUNT_UNSET);
}

static void say_value(const struct site *site, struct line_draft *draft,
                      const struct setting *value)
{
	if (value->field == FIELD_DEFAULT_QOS) {
		draft_say_text(draft, "DefaultQOS", value->text);
	} else if (value->field == FIELD_QOS) {
		say_qos(draft, "QOS", value->text, "");
		say_qos(draft, "QOS+", value->text, "+");
		say_qos(draft, "QOS-", value->text, "-");
	} else {
		draft_say_value(draft, fields[field_limit_in(value->field, true)].key, site, value);
	}
}

static bool may_use_qos(const struct site *site, const struct site_assoc *assoc, const char *qos)
{
	char added[sizeof(struct label) + 1], removed[sizeof(added)];

	snprintf(added, sizeof(added), "+%s", qos);
	snprintf(removed, sizeof(removed), "-%s", qos);
	for (size_t depth = 0; assoc && depth <= site->account_count; depth++) {
		if (text_list_has(assoc->qos, qos) || text_list_has(assoc->qos, added))
			return true;
		if (text_list_has(assoc->qos, removed) ||
		    (assoc->qos && !strchr("+-", *assoc->qos)))
			return false;
		assoc = site_parent(site, assoc);
	}
	return false;
}

/* A line would write the largest number as none. */
static bool can_be_said(const struct setting *value)
{
	return field_is_text(value->field) ||
	       (value->tres_id ? value->number != COUNT_LARGEST
	                       : value->number < field_largest(value->field));
}

static bool line_fits(const struct site *site, const struct site_assoc *assoc,
                      const struct setting *value, bool unlimited)
{
	const struct setting own = own_value(assoc, value);

	if (unlimited)
		return is_unlimited(site, assoc, value);
	return value_same(&own, value) && can_be_said(&own) &&
	       (value->field != FIELD_DEFAULT_QOS || may_use_qos(site, assoc, value->text));
}

/* The association whose value the line for all of these gets: one that steward wrote, if any. */
static const struct site_assoc *leading_assoc(const struct importer *importer,
                                              const struct site_assoc *assocs, size_t count,
                                              const struct setting *like)
{
	const struct site_assoc *leader = NULL;

	for (size_t i = 0; i < count; i++) {
		const struct setting value = own_value(&assocs[i], like);

		if (value_is_set(&value) &&
		    (!leader || importer_must_match(importer, &assocs[i], &value)))
			leader = &assocs[i];
	}
	return leader;
}

/* For one account's association, or all associations of one user. */
static void import_assoc_value(struct importer *importer, const struct site_assoc *assocs,
                               size_t count, const struct setting *like, struct line_draft *draft)
{
	const struct site *site = importer->site;
	const struct site_assoc *leader = leading_assoc(importer, assocs, count, like);

	if (!leader)
		return;

	const struct setting value = own_value(leader, like);
	const bool unlimited = is_unlimited(site, leader, like);
	bool said = line_fits(site, leader, &value, unlimited);

	for (size_t i = 0; i < count; i++) {
		const struct setting own = own_value(&assocs[i], like);

		if (!line_fits(site, &assocs[i], &value, unlimited) &&
		    (importer_must_match(importer, &assocs[i], &own) ||
		     !importer_must_match(importer, leader, &value)))
			said = false;
	}
	if (said)
		say_value(site, draft, &value);
	for (size_t i = 0; i < count; i++) {
		const struct setting own = own_value(&assocs[i], like);

		if (value_is_set(&own) && !(said && line_fits(site, &assocs[i], &value, unlimited)))
			importer_leave_out(importer, &assocs[i], &own);
	}
}

static void import_field(struct importer *importer, const struct site_assoc *assocs, size_t count,
                         enum field field, struct line_draft *draft)
{
	const struct tres_table *tres = &importer->site->tres;

	for (size_t i = 0; i < (field_is_tres(field) ? tres->count : 1); i++)
		import_assoc_value(importer, assocs, count,
		                   &(struct setting){field, .tres_id = field_is_tres(field)
		                                                               ? tres->items[i].id
		                                                               : 0},
		                   draft);
}

/* Notes the limits for which the policy has no key, and which --adopt therefore leaves alone. */
static void note_keyless(struct importer *importer, const struct site_assoc *assoc)
{
	const struct holder holder = {.assoc = assoc};

	for (struct setting value = VALUE_START; value_next(holder, &value);)
		if ((field_is_limit(value.field) || field_is_tres(value.field)) &&
		    field_limit_in(value.field, assoc->user) == FIELD_COUNT &&
		    !ownership_covers(importer->owned, holder, &value))
			names_add_line(importer->left_out,
			               "%s: %s is %s, which stays as set by hand",
			               holder_label(holder).text,
			               value_name(&value, &importer->site->tres).text,
			               value_label(&value).text);
}

static void say_descriptions(const struct importer *importer, const struct site_assoc *assoc,
                             struct line_draft *draft)
{
	const struct map *texts = importer->input->descriptions;
	const struct map_entry *entry = texts ? map_find(texts, assoc->account) : NULL;
	char *description = entry ? must_strdup(entry->pointer) : NULL;
	char *organization = description ? strrchr(description, '\n') : NULL;

	if (organization && !strchr(description, '"')) {
		*organization++ = '\0';
		text_defuse(description);
		if (*description && strcmp(description, assoc->account) != 0)
			draft_say_text(draft, "Description", description);
		if (*organization && strcmp(organization, site_usual_organization(assoc)) != 0)
			draft_say_text(draft, "Organization", organization);
	}
	free(description);
}

static void import_account(struct importer *importer, const struct site_assoc *assoc)
{
	struct line_draft *draft = &importer->drafts[importer_index(importer, assoc)];
	struct line_draft *for_limits = assoc->parent ? draft : &importer->cluster;
	const struct setting shares =
		value_read((struct holder){.assoc = assoc}, FIELD_FAIRSHARE, 0);

	if (assoc->parent) {
		draft_say_text(draft, "Parent", assoc->parent);
		say_descriptions(importer, assoc, draft);
	}
	if (value_is_set(&shares))
		draft_say_value(draft, "Fairshare", importer->site, &shares);
	if (assoc->coordinators)
		draft_say_text(draft, "Coordinators", assoc->coordinators);
	for (enum field field = 0; field < FIELD_COUNT; field++)
		if (is_assoc_field(field, assoc) && (assoc->parent || field != FIELD_QOS ||
		                                     !span_equals(span_of(assoc->qos), ROOT_QOS)))
			import_field(importer, assoc, 1, field,
			             field_is_text(field) ? draft : for_limits);
	for (struct setting value = VALUE_START;
	     value_next((struct holder){.assoc = assoc}, &value);)
		if (fields[value.field].placing == PLACING_OWN_ASSOC && can_be_said(&value))
			draft_say_value(for_limits, fields[value.field].key, importer->site,
			                &value);
	note_keyless(importer, assoc);
}

static void import_users(struct importer *importer)
{
	const struct site *site = importer->site;
	size_t count;

	for (size_t i = site->account_count; i < site->assoc_count; i += count) {
		const struct site_assoc *assocs =
			site_user_assocs(site, site->assocs[i].user, &count);

		for (enum field field = 0; field < FIELD_COUNT; field++)
			if (is_assoc_field(field, assocs))
				import_field(importer, assocs, count, field, &importer->drafts[i]);
		for (size_t j = 0; j < count; j++)
			note_keyless(importer, &assocs[j]);
	}
}

/* Depth first, so that an account's line is followed by those below it. */
static void order_accounts(struct importer *importer)
{
	const struct site *site = importer->site;
	const struct site_assoc **order =
		site_accounts_top_down(site, "root", &importer->reachable);

	importer->top_down = must_alloc(site->account_count, sizeof(size_t));
	for (size_t i = 0; i < importer->reachable; i++)
		importer->top_down[i] = importer_index(importer, order[i]);
	free(order);
}

/* A policy exempts the user root from inherited limits, and limits set by hand do not. Adopt=no
 * keeps root as limited as it is now. */
static void keep_roots_limits(struct importer *importer, const struct site_assoc *in_force)
{
	size_t count;
	const struct site_assoc *assocs = site_user_assocs(importer->site, "root", &count);

	for (size_t i = 0; i < count; i++)
		for (struct setting value = VALUE_START; value_next(
			     (struct holder){
				     .assoc = &in_force[importer_index(importer, &assocs[i])]},
			     &value);)
			importer->drafts[importer_index(importer, assocs)].has_left_out |=
				field_is_inherited(value.field) && !field_is_text(value.field) &&
				value.field != FIELD_PRIORITY &&
				field_limit_in(value.field, true) != FIELD_COUNT &&
				value.number != field_largest(value.field) &&
				is_limited_above(importer->site, &assocs[i], &value);
}

/* An account's job counts are those of its future users. */
static bool has_total(const struct site_assoc *assoc)
{
	for (struct setting value = VALUE_START;
	     value_next((struct holder){.assoc = assoc}, &value);) {
		const enum field key = field_limit_in(value.field, true);

		if (key != FIELD_COUNT && fields[key].on_qos == QOS_PER_USER &&
		    (assoc->user || field_is_inherited(value.field)))
			return true;
	}
	return false;
}

/* Under the default CapScope=user, any cap or job count would bring the cluster's QOS with it. */
static bool has_any_total(const struct site *site)
{
	for (size_t i = 0; i < site->assoc_count; i++)
		if (has_total(&site->assocs[i]))
			return true;
	return false;
}

static void copy_unstored(const struct policy *policy, struct import *import)
{
	char *text = NULL, *rest = NULL;
	size_t size = 0;
	FILE *out = must_have(open_memstream(&text, &size));

	policy_print_unstored(policy, out);
	fclose(out);
	for (char *line = strtok_r(must_have(text), "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest))
		names_add(&import->lines, line);
	free(text);
}

/* The zeros that close or block an association follow from the lines about access, and are no
 * limits. */
static void lift_zeros(struct site *site, const struct store *owned)
{
	for (struct site_assoc *assoc = site->assocs; assoc < site->assocs + site->assoc_count;
	     assoc++) {
		const struct site_assoc before = *assoc;
		const struct holder holder = {.assoc = &before};

		for (struct setting value = VALUE_START; value_next(holder, &value);) {
			const struct zero_record zero = ownership_zero(owned, holder, &value);

			if (zero.closes)
				value_put_assoc(site, assoc,
				                &(struct setting){value.field, value.tres_id,
				                                  .number = zero.by_hand});
		}
	}
}

/* Likewise the values that enforce a budget, whose line is copied. */
static void lift_budgets(struct site *site, const struct import_input *input)
{
	struct balances *budgets = balances_list(input->in_force, site, site, time(NULL));

	for (size_t i = 0; i < budgets->count; i++) {
		const struct balance *budget = &budgets->items[i];
		const bool stops = balance_stops_jobs(budget);
		const struct setting unset =
			stops ? value_unset(FIELD_GRP_TRES_MINS, budget->tres_id)
			      : value_unset(FIELD_PRIORITY, 0);

		for (size_t j = 0; j < budget->assoc_count; j++) {
			const struct holder holder = {.assoc = budget->assocs[j].assoc};
			const struct setting value = value_read(holder, unset.field, unset.tres_id);

			if ((stops || !value.number) &&
			    ownership_covers(input->owned, holder, &value))
				value_put_assoc(site, &site->assocs[holder.assoc - site->assocs],
				                &unset);
		}
	}
	balances_destroy(budgets);
}

static void finish(struct import *import, struct importer *importer, const char *cluster)
{
	const struct site *site = importer->site;
	const struct site_qos *exception_qos = site_find_qos(site, own_qos_name(site, NULL).text);

	if (import->keeps_scope && exception_qos && exception_qos->max_tres_per_user)
		names_add(&importer->cluster.words, "CapQOS=yes");
	if (import->keeps_scope)
		names_add(&importer->cluster.words, "CapScope=association");
	draft_finish(&importer->cluster, "ClusterName", site->cluster, NULL, import);
	import_qos(importer, import);
	if (importer->input->in_force && importer->input->in_force->policy)
		copy_unstored(importer->input->in_force->policy, import);
	import_pools(importer, cluster, import);
	for (size_t i = 0; i < importer->reachable; i++) {
		const size_t index = importer->top_down[i];

		draft_finish(&importer->drafts[index], "AccountName", site->assocs[index].account,
		             cluster, import);
	}
	for (size_t i = site->account_count; i < site->assoc_count; i++)
		if (!draft_is_empty(&importer->drafts[i]))
			draft_finish(&importer->drafts[i], "UserName", site->assocs[i].user,
			             cluster, import);
}

struct import import_policy(const struct import_input *input)
{
	struct site *site = input->database;

	lift_zeros(site, input->owned);
	if (input->in_force)
		lift_budgets(site, input);

	struct site_assoc *in_force = site_assocs_in_force(site);
	/* Exception QOS show that steward has kept totals here, though the policy that did is gone.
	 */
	struct import import = {.keeps_scope = !input->has_totals && has_any_total(site) &&
	                                       !site_lists_exception_qos(site)};
	struct importer importer = {
		.input = input,
		.site = site,
		.owned = input->owned,
		.drafts = must_alloc(site->assoc_count, sizeof(struct line_draft)),
		.left_out = &import.left_out,
	};

	order_accounts(&importer);
	for (size_t i = 0; i < importer.reachable; i++)
		import_account(&importer, &site->assocs[importer.top_down[i]]);
	import_users(&importer);
	keep_roots_limits(&importer, in_force);
	for (enum field key = FIELD_COUNT; key--;)
		for (size_t i = 0; fields[key].placing == PLACING_EACH_USER &&
		                   i < (field_is_tres(key) ? site->tres.count : 1);
		     i++)
			import_inherited(&importer, fields[key].placed_in,
			                 field_is_tres(key) ? site->tres.items[i].id : 0);
	finish(&import, &importer, input->names_cluster ? site->cluster : NULL);
	import_drop_unfit_pools(&importer, &import);
	free(importer.top_down);
	free(importer.drafts);
	free(in_force);
	return import;
}

void import_clear(struct import *import)
{
	names_clear(&import->lines);
	names_clear(&import->left_out);
}
