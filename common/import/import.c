/* The values that stand where the policy would write them, and the lines that result. */
#include "common/import/importer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/plan/desired.h"
#include "common/plan/own_qos.h"
#include "common/plan/ownership.h"
#include "common/policy/model.h"
#include "common/site/walk.h"

/* The limits that stand on the row that their line is about, and then the QOS. */
static bool is_row_field(enum field field, const struct site_assoc *row)
{
	const enum field key = field_limit_in(field, row->user);

	if (field == FIELD_QOS || field == FIELD_DEFAULT_QOS)
		return true;
	return key != FIELD_COUNT && fields[key].placing == PLACING_HANDED_DOWN &&
	       !(row->user && strcmp(row->user, "root") == 0);
}

size_t importer_index(const struct importer *importer, const struct site_assoc *row)
{
	return (size_t)(row - importer->site->assocs);
}

bool importer_must_match(const struct importer *importer, const struct site_assoc *row,
                         const struct setting *value)
{
	return !value_is_set(value) ||
	       ownership_covers(importer->owned, (struct holder){.assoc = row}, value);
}

void importer_leave_out(struct importer *importer, const struct site_assoc *row,
                        const struct setting *value)
{
	size_t count;
	const struct site_assoc *first =
		row->user ? site_user_assocs(importer->site, row->user, &count) : row;

	importer->drafts[importer_index(importer, first)].has_left_out = true;
	names_add_line(importer->left_out, "%s: %s is %s%s",
	               holder_label((struct holder){.assoc = row}).text,
	               value_name(value, &importer->site->tres).text, value_label(value).text,
	               importer_must_match(importer, row, value)
	                       ? ", which this policy would change"
	                       : ", which stays as set by hand");
}

static struct setting own_value(const struct site_assoc *row, enum field field)
{
	return value_read((struct holder){.assoc = row}, field, 0);
}

static void say_text(struct names *words, const char *key, const char *text)
{
	char *word = NULL;
	size_t size;
	FILE *out = must_have(open_memstream(&word, &size));

	fprintf(out, "%s=", key);
	policy_print_value(text, out);
	fclose(out);
	names_add(words, must_have(word));
	free(word);
}

static void say_count(struct names *words, const char *key, uint32_t count)
{
	if (count == COUNT_LARGEST)
		say_text(words, key, "unlimited");
	else if (count != COUNT_UNSET)
		names_add_line(words, "%s=%" PRIu32, key, count);
}

/* The names in list that follow sign. */
static void say_qos(struct names *words, const char *key, const char *list, const char *sign)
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
		say_text(words, key, joined);
	free(joined);
	names_clear(&names);
}

/* Whether the nearest account above that sets this count sets a real limit. */
static bool is_limited_above(const struct site *site, const struct site_assoc *row,
                             enum field field)
{
	for (size_t depth = 0; (row = site_parent(site, row)) && depth < site->account_count;
	     depth++) {
		const struct setting value = own_value(row, field);

		if (value_is_set(&value))
			return value.number != COUNT_LARGEST;
	}
	return false;
}

/* The largest count is how the planner writes "unlimited" below a limit, and elsewhere it leaves
 * the count unset: so both are the same line. */
static bool is_unlimited(const struct site *site, const struct site_assoc *row, enum field field)
{
	return !field_is_text(field) &&
	       own_value(row, field).number ==
	               (is_limited_above(site, row, field) ? COUNT_LARGEST : AMOUNT_UNSET);
}

static void say_value(struct names *words, const struct setting *value)
{

	if (value->field == FIELD_DEFAULT_QOS) {
		say_text(words, "DefaultQOS", value->text);
	} else if (value->field == FIELD_QOS) {
		say_qos(words, "QOS", value->text, "");
		say_qos(words, "QOS+", value->text, "+");
		say_qos(words, "QOS-", value->text, "-");
	} else {
		say_count(words, fields[field_limit_in(value->field, true)].key,
		          (uint32_t)value->number);
	}
}

static bool may_use_qos(const struct site *site, const struct site_assoc *row, const char *qos)
{
	char added[sizeof(struct label) + 1], removed[sizeof(added)];

	snprintf(added, sizeof(added), "+%s", qos);
	snprintf(removed, sizeof(removed), "-%s", qos);
	for (size_t depth = 0; row && depth <= site->account_count; depth++) {
		if (text_list_has(row->qos, qos) || text_list_has(row->qos, added))
			return true;
		if (text_list_has(row->qos, removed) || (row->qos && !strchr("+-", *row->qos)))
			return false;
		row = site_parent(site, row);
	}
	return false;
}

static bool line_fits(const struct site *site, const struct site_assoc *row,
                      const struct setting *value, bool unlimited)
{
	const struct setting own = own_value(row, value->field);

	if (unlimited)
		return is_unlimited(site, row, value->field);
	return value_same(&own, value) && own.number != COUNT_LARGEST &&
	       (value->field != FIELD_DEFAULT_QOS || may_use_qos(site, row, value->text));
}

/* The row that a line for all of these should follow: one that steward wrote, if there is any. */
static const struct site_assoc *leading_row(const struct importer *importer,
                                            const struct site_assoc *rows, size_t count,
                                            enum field field)
{
	const struct site_assoc *leader = NULL;

	for (size_t i = 0; i < count; i++) {
		const struct setting value = own_value(&rows[i], field);

		if (value_is_set(&value) &&
		    (!leader || importer_must_match(importer, &rows[i], &value)))
			leader = &rows[i];
	}
	return leader;
}

/* For one account's row, or all rows of one user. */
static void import_row_value(struct importer *importer, const struct site_assoc *rows, size_t count,
                             enum field field, struct names *words)
{
	const struct site *site = importer->site;
	const struct site_assoc *leader = leading_row(importer, rows, count, field);

	if (!leader)
		return;

	const struct setting value = own_value(leader, field);
	const bool unlimited = is_unlimited(site, leader, field);
	bool said = line_fits(site, leader, &value, unlimited);

	for (size_t i = 0; i < count; i++) {
		const struct setting own = own_value(&rows[i], field);

		if (!line_fits(site, &rows[i], &value, unlimited) &&
		    (importer_must_match(importer, &rows[i], &own) ||
		     !importer_must_match(importer, leader, &value)))
			said = false;
	}
	if (said)
		say_value(words, &value);
	for (size_t i = 0; i < count; i++) {
		const struct setting own = own_value(&rows[i], field);

		if (value_is_set(&own) && !(said && line_fits(site, &rows[i], &value, unlimited)))
			importer_leave_out(importer, &rows[i], &own);
	}
}

/* A line would write the largest count as none. */
static void import_cluster_total(struct importer *importer, const struct site_assoc *root,
                                 enum field field)
{
	const struct setting value = own_value(root, field);

	if (value_is_set(&value) && value.number != COUNT_LARGEST)
		say_count(&importer->cluster.words, field_name(field), (uint32_t)value.number);
}

static void import_account(struct importer *importer, const struct site_assoc *row)
{
	struct names *words = &importer->drafts[importer_index(importer, row)].words;
	const struct setting shares = own_value(row, FIELD_FAIRSHARE);

	if (row->parent)
		say_text(words, "Parent", row->parent);
	if (value_is_set(&shares))
		say_text(words, "Fairshare", value_label(&shares).text);
	for (enum field field = 0; field < FIELD_COUNT; field++) {
		const bool for_cluster = !row->parent && !field_is_text(field);

		if (is_row_field(field, row) && (row->parent || field != FIELD_QOS ||
		                                 !span_equals(span_of(row->qos), ROOT_QOS)))
			import_row_value(importer, row, 1, field,
			                 for_cluster ? &importer->cluster.words : words);
	}
	for (enum field field = 0; !row->parent && field < FIELD_COUNT; field++)
		if (fields[field].placing == PLACING_OWN_ROW)
			import_cluster_total(importer, row, field);
}

static void import_users(struct importer *importer)
{
	const struct site *site = importer->site;
	size_t count;

	for (size_t i = site->account_count; i < site->assoc_count; i += count) {
		const struct site_assoc *rows =
			site_user_assocs(site, site->assocs[i].user, &count);

		for (enum field field = 0; field < FIELD_COUNT; field++)
			if (is_row_field(field, rows))
				import_row_value(importer, rows, count, field,
				                 &importer->drafts[i].words);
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

static bool parses(const char *line)
{
	struct names errors = {0};
	struct policy *policy = policy_parse("import", line, strlen(line), &errors);
	const bool valid = policy && policy_line_count(policy) == 1;

	policy_destroy(policy);
	names_clear(&errors);
	return valid;
}

/* Consumes the draft. A line that says nothing is dropped. */
static void finish_line(struct import *import, const char *kind, const char *name,
                        const char *cluster, struct line_draft *draft)
{
	struct names words = {0};
	char *caps = names_join(&draft->caps, ",");

	if (draft->has_left_out)
		names_add(&draft->words, "Adopt=no");
	say_text(&words, kind, name);
	if (cluster)
		say_text(&words, "Cluster", cluster);
	names_add_all(&words, &draft->words, NULL);
	if (draft->caps.count)
		names_add_line(&words, "UserCap=%s", caps);

	char *line = names_join(&words, " ");

	if (draft->words.count + draft->caps.count && !strchr(name, '"') && parses(line))
		names_add(&import->lines, line);
	else if (draft->words.count + draft->caps.count)
		names_add_line(&import->left_out, "no policy can hold this line: %s", line);
	free(line);
	free(caps);
	names_clear(&words);
	names_clear(&draft->words);
	names_clear(&draft->caps);
}

/* The name may be of the same shape as another cluster's. */
static bool may_be_anothers(const struct site *site, const char *qos)
{
	const char *rest = site->clusters;
	bool may = false;

	for (struct span item; !may && text_next_item(&rest, &item);) {
		char *other = must_format("%.*s", SPAN_ARGS(item));

		may = strlen(other) > strlen(site->cluster) && own_qos_partition(other, qos);
		free(other);
	}
	return may;
}

static void say_qos_count(const struct importer *importer, const struct site_qos *qos,
                          enum field field, struct names *words)
{
	const struct holder holder = {.qos = qos};
	const struct setting value = value_read(holder, field, 0);

	if (value_is_set(&value) && (!may_be_anothers(importer->site, qos->name) ||
	                             ownership_covers(importer->owned, holder, &value)))
		say_count(words, field_name(field), (uint32_t)value.number);
}

static void finish_partitions(struct import *import, const struct importer *importer,
                              const char *cluster)
{
	const struct site *site = importer->site;

	for (const struct site_qos *qos = site->qos; qos < site->qos + site->qos_count; qos++) {
		const char *partition = own_qos_partition(site->cluster, qos->name);
		struct line_draft draft = {0};

		if (!own_qos_is(site, qos->name) || !*partition)
			continue;
		say_qos_count(importer, qos, FIELD_GRP_JOBS, &draft.words);
		say_qos_count(importer, qos, FIELD_GRP_SUBMIT_JOBS, &draft.words);
		finish_line(import, "PartitionName", partition, cluster, &draft);
	}
}

static bool is_held(const struct site *site, const struct site_assoc *row, enum field field)
{
	return is_limited_above(site, row, field) && own_value(row, field).number != COUNT_LARGEST;
}

/* A policy lifts its job counts for the user root, whom those set by hand hold too. */
static void keep_roots_counts(struct importer *importer)
{
	size_t count;
	const struct site_assoc *rows = site_user_assocs(importer->site, "root", &count);

	for (size_t i = 0; i < count; i++)
		importer->drafts[importer_index(importer, rows)].has_left_out |=
			is_held(importer->site, &rows[i], FIELD_MAX_JOBS) ||
			is_held(importer->site, &rows[i], FIELD_MAX_SUBMIT_JOBS);
}

static bool has_limit(const struct site *site, const struct site_assoc *row)
{
	return row->grp_tres || row->max_jobs != COUNT_UNSET ||
	       row->max_submit_jobs != COUNT_UNSET || is_limited_above(site, row, FIELD_MAX_JOBS) ||
	       is_limited_above(site, row, FIELD_MAX_SUBMIT_JOBS);
}

/* Whether someone has limits in several associations, each of which Slurm counts by itself. */
static bool totals_would_change(const struct site *site)
{
	bool would = false;

	for (size_t first = site->account_count, count; first < site->assoc_count; first += count) {
		count = site_rows_of_user(site, first);
		for (size_t i = first; i < first + count; i++) {
			if (site->assocs[i].cap_qos)
				return false;
			would |= count > 1 && has_limit(site, &site->assocs[i]);
		}
	}
	return would;
}

static void finish(struct import *import, struct importer *importer, const char *cluster)
{
	const struct site *site = importer->site;
	const struct site_qos *cap_qos = site_find_qos(site, own_qos_name(site, NULL).text);

	if (cap_qos && cap_qos->max_tres_per_user)
		names_add(&importer->cluster.words, "CapQOS=yes");
	if (import->keeps_scope)
		names_add(&importer->cluster.words, "CapScope=association");
	finish_line(import, "ClusterName", site->cluster, NULL, &importer->cluster);
	finish_partitions(import, importer, cluster);
	for (size_t i = 0; i < importer->reachable; i++) {
		const size_t index = importer->top_down[i];

		finish_line(import, "AccountName", site->assocs[index].account, cluster,
		            &importer->drafts[index]);
	}
	for (size_t i = site->account_count; i < site->assoc_count; i++)
		if (importer->drafts[i].words.count + importer->drafts[i].caps.count ||
		    importer->drafts[i].has_left_out)
			finish_line(import, "UserName", site->assocs[i].user, cluster,
			            &importer->drafts[i]);
}

struct import import_policy(const struct import_input *input)
{
	const struct site *site = input->database;
	struct import import = {.keeps_scope = !input->has_totals && totals_would_change(site)};
	struct importer importer = {
		.site = site,
		.owned = input->owned,
		.drafts = must_alloc(site->assoc_count, sizeof(struct line_draft)),
		.left_out = &import.left_out,
	};

	order_accounts(&importer);
	for (size_t i = 0; i < importer.reachable; i++)
		import_account(&importer, &site->assocs[importer.top_down[i]]);
	import_users(&importer);
	keep_roots_counts(&importer);
	import_inherited(&importer, FIELD_FAIRSHARE, 0);
	for (size_t i = 0; i < site->tres.count; i++)
		import_inherited(&importer, FIELD_GRP_TRES, site->tres.items[i].id);
	finish(&import, &importer, input->names_cluster ? site->cluster : NULL);
	free(importer.top_down);
	free(importer.drafts);
	return import;
}

void import_clear(struct import *import)
{
	names_clear(&import->lines);
	names_clear(&import->left_out);
}
