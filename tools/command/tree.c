/* "steward tree": accounts with their shares, investments, caps and use. */
#include "tools/command/tree.h"

#include <stdlib.h>

#include "common/site/walk.h"
#include "tools/command/context.h"
#include "tools/command/verb.h"
#include "tools/report/access_report.h"

/* by_row has each account's branch, or NULL, at the index of its row. */
static struct branch *branch_of(const struct site *site, struct branch *const *by_row,
                                const char *account)
{
	const struct site_assoc *row = account ? site_find_account(site, account) : NULL;

	return row ? by_row[row - site->assocs] : NULL;
}

static void count_users(const struct site *site, struct branch *const *by_row)
{
	for (size_t i = site->account_count; i < site->assoc_count; i++) {
		const struct site_assoc *row = &site->assocs[i], *before = row - 1;
		struct branch *branch = branch_of(site, by_row, row->account);

		/* A user's rows for several partitions stand together. */
		if (branch && (row->user != before->user || row->account != before->account))
			branch->users++;
	}
}

static struct tree grow(const struct site *site, const struct view *view, struct limits *limits,
                        const char *top)
{
	struct tree tree = {.site = site, .limits = limits};
	const struct site_assoc **rows = site_accounts_top_down(site, top, &tree.count);
	struct branch **by_row = must_alloc(site->account_count + 1, sizeof(void *));

	tree.branches = must_alloc(tree.count + 1, sizeof(*tree.branches));
	for (size_t i = 0; i < tree.count; i++) {
		tree.branches[i] = (struct branch){
			.row = rows[i],
			.parent = branch_of(site, by_row, rows[i]->parent),
			.limits = limits_for(limits, NULL, rows[i]->account, NULL),
		};
		by_row[rows[i] - site->assocs] = &tree.branches[i];
	}
	for (size_t i = 0; i < view->investment_count; i++) {
		struct branch *branch = branch_of(site, by_row, view->investments[i].account);

		if (branch)
			*ARRAY_ADD(branch->investments, branch->investment_count) =
				&view->investments[i];
	}
	count_users(site, by_row);
	free(by_row);
	free(rows);
	return tree;
}

static void add_access(struct tree *tree, const struct admin_context *context)
{
	enum { MOST_NAMED = 3 };

	tree->standings =
		access_report_find(context->view, tree->site, context->config->state_folder, NULL);
	for (struct branch *branch = tree->branches; branch < tree->branches + tree->count;
	     branch++) {
		standings_describe(&tree->standings, branch->row->account, MOST_NAMED,
		                   &branch->access);
		standings_ending_soon(context->view, branch->row->account, time(NULL),
		                      &branch->endings);
		names_add_all(&branch->access, &branch->endings, NULL);
	}
}

static void put_investments(struct json_object *list, const struct branch *branch)
{
	for (size_t i = 0; i < branch->investment_count; i++) {
		const struct investment *investment = branch->investments[i];
		const day_t from = investment->origin.from, until = investment->origin.until;
		struct json_object *item = json_put_object(list, NULL);

		json_put_text(item, "name", investment->name);
		json_put_number(item, "amount", investment->amount);
		json_put_text(item, "from", from ? day_text(from).text : NULL);
		json_put_text(item, "until", until ? day_text(until).text : NULL);
	}
}

static void put_branch(struct json_object *item, const struct site *site,
                       const struct branch *branch)
{
	const struct site_assoc *row = branch->row;

	json_put_text(item, "account", row->account);
	json_put_text(item, "parent", row->parent);
	if (row->shares == SHARES_PARENT)
		json_put_text(item, "shares", "parent");
	else
		json_put_number(item, "shares", row->shares == COUNT_UNSET ? 1 : row->shares);
	put_investments(json_put_array(item, "investments"), branch);
	json_put_number(item, "users", branch->users);
	json_put_number(item, "running_jobs", row->running_jobs);
	json_put_number(item, "submitted_jobs", row->submitted_jobs);

	struct json_object *caps = json_put_object(item, "user_cap");
	struct json_object *in_use = json_put_object(item, "in_use");

	for (const struct tres_kind *kind = site->tres.items;
	     kind < site->tres.items + site->tres.count; kind++) {
		const uint64_t cap = limits_cap(branch->limits, kind->id).amount;
		const uint64_t used = tres_set_used(row->in_use, kind->id);

		if (cap != AMOUNT_UNSET)
			json_put_number(caps, kind->name, cap);
		if (used || kind->id == TRES_ID_CPU)
			json_put_number(in_use, kind->name, used);
	}
}

static void print_json(const struct tree *tree)
{
	struct json_object *document = json_object_new_object();

	json_put_text(document, "cluster", tree->site->cluster);

	struct json_object *list = json_put_array(document, "accounts");

	for (size_t i = 0; i < tree->count; i++) {
		struct json_object *item = json_put_object(list, NULL);

		put_branch(item, tree->site, &tree->branches[i]);
		access_report_put(item, &tree->standings, tree->branches[i].row->account);
		json_put_lines(item, "ending_soon", &tree->branches[i].endings);
	}
	tree_put_pools(tree, json_put_array(document, "pools"));
	output_json(stdout, document);
}

static enum exit_status show(const struct invocation *call, const struct admin_context *context,
                             const struct site *site)
{
	const char *top = call->operand_count ? call->operands[0] : "root";

	if (!site_find_account(site, top))
		return verb_failed("cluster %s has no account %s", site->cluster, top);

	struct limits *limits = limits_create(context->view, context->cluster, site);
	struct tree tree = grow(site, context->view, limits, top);

	add_access(&tree, context);
	if (verb_option(call, "json")) {
		print_json(&tree);
	} else {
		tree_print_table(&tree);
		tree_print_pools(&tree);
	}
	for (size_t i = 0; i < tree.count; i++) {
		free(tree.branches[i].investments);
		names_clear(&tree.branches[i].access);
		names_clear(&tree.branches[i].endings);
	}
	standings_clear(&tree.standings);
	free(tree.branches);
	limits_destroy(limits);
	return EXIT_DONE;
}

static enum exit_status run(const struct invocation *call)
{
	struct admin_context context;
	struct error err;

	if (!admin_context_open(&context, NULL))
		return EXIT_FAILED;

	struct site *site = controller_load_assocs(
		&(struct scope){.all_users = true, .with_usage = true}, &err);
	const enum exit_status status =
		site ? show(call, &context, site) : verb_failed("%s", err.text);

	site_destroy(site);
	admin_context_close(&context);
	return status;
}

const struct verb verb_tree = {
	.name = "tree",
	.summary = "Show accounts with their shares, investments, caps and use",
	.operands = "[ACCOUNT]",
	.max_operands = 1,
	.options = {OPTION_JSON},
	.example = "steward tree science",
	.run = run,
};
