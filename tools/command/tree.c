/* "steward tree": accounts with their shares, investments, caps and use. */
#include "tools/command/tree.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/budget/saved_balances.h"
#include "common/site/account_tree.h"
#include "common/site/own_qos.h"
#include "common/waiting/limit_wording.h"
#include "tools/command/context.h"
#include "tools/command/verb.h"
#include "tools/report/access_report.h"
#include "tools/report/balance.h"
#include "tools/report/limit_entry.h"

/* by_assoc has each account's branch, or NULL, at the index of its association. */
static struct branch *branch_of(const struct site *site, struct branch *const *by_assoc,
                                const char *account)
{
	const struct site_assoc *assoc = account ? site_find_account(site, account) : NULL;

	return assoc ? by_assoc[assoc - site->assocs] : NULL;
}

static void count_users(const struct site *site, struct branch *const *by_assoc)
{
	for (size_t i = site->account_count; i < site->assoc_count; i++) {
		const struct site_assoc *assoc = &site->assocs[i], *before = assoc - 1;
		struct branch *branch = branch_of(site, by_assoc, assoc->account);

		/* A user's associations for several partitions stand together. */
		if (branch && (assoc->user != before->user || assoc->account != before->account))
			branch->users++;
	}
}

static struct tree tree_of(const struct site *site, const struct view *view, struct limits *limits,
                           const char *top)
{
	struct tree tree = {.site = site, .limits = limits};
	const struct site_assoc **assocs = site_accounts_top_down(site, top, &tree.count);
	struct branch **by_assoc = must_alloc(site->account_count + 1, sizeof(void *));

	tree.branches = must_alloc(tree.count + 1, sizeof(*tree.branches));
	for (size_t i = 0; i < tree.count; i++) {
		tree.branches[i] = (struct branch){
			.assoc = assocs[i],
			.tres = &site->tres,
			.parent = branch_of(site, by_assoc, assocs[i]->parent),
			.limits = limits_for(limits, NULL, assocs[i]->account, NULL),
		};
		by_assoc[assocs[i] - site->assocs] = &tree.branches[i];
	}
	for (size_t i = 0; i < view->investment_count; i++) {
		struct branch *branch = branch_of(site, by_assoc, view->investments[i].account);

		if (branch)
			*ARRAY_ADD(branch->investments, branch->investment_count) =
				&view->investments[i];
	}
	count_users(site, by_assoc);
	free(by_assoc);
	free(assocs);
	return tree;
}

static void add_access(struct tree *tree, const struct admin_context *context)
{
	enum { MOST_NAMED = 3 };

	tree->standings =
		access_report_find(context->view, tree->site, context->config->state_folder, NULL);
	for (struct branch *branch = tree->branches; branch < tree->branches + tree->count;
	     branch++) {
		standings_describe(&tree->standings, branch->assoc->account, MOST_NAMED,
		                   &branch->access);
		standings_ending_soon(context->view, branch->assoc->account, time(NULL),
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
	const struct site_assoc *assoc = branch->assoc;

	json_put_text(item, "account", assoc->account);
	json_put_text(item, "parent", assoc->parent);
	if (assoc->shares == SHARES_PARENT)
		json_put_text(item, "shares", "parent");
	else
		json_put_number(item, "shares", assoc->shares == COUNT_UNSET ? 1 : assoc->shares);
	put_investments(json_put_array(item, "investments"), branch);
	json_put_number(item, "users", branch->users);
	json_put_number(item, "running_jobs", assoc->running_jobs);
	json_put_number(item, "submitted_jobs", assoc->submitted_jobs);

	struct json_object *caps = json_put_object(item, "user_cap");
	struct json_object *in_use = json_put_object(item, "in_use");

	for (const struct tres_kind *kind = site->tres.items;
	     kind < site->tres.items + site->tres.count; kind++) {
		const uint64_t cap =
			limits_get(branch->limits, FIELD_MAX_TRES_PER_USER, kind->id).number;
		const uint64_t used = tres_set_used(assoc->in_use, kind->id);

		if (cap != AMOUNT_UNSET)
			json_put_number(caps, kind->name, cap);
		if (used || kind->id == TRES_ID_CPU)
			json_put_number(in_use, kind->name, used);
	}
}

static void put_limits(const struct tree *tree, const struct user_limits *limits,
                       const char *account, struct json_object *list)
{
	for (const struct setting *cap = limits->caps;
	     cap && cap < limits->caps + limits->cap_count; cap++) {
		const struct origin *origin = cap->origin;
		const struct tres_kind *kind = tres_by_id(&tree->site->tres, cap->tres_id);

		if (account &&
		    (origin->level != LEVEL_ACCOUNT || strcmp(origin->name, account) != 0))
			continue;

		const struct job_limit limit = {cap->field, kind, .value = cap->number,
		                                .in_use = AMOUNT_UNSET};
		struct json_object *entry = json_put_object(list, NULL);
		const struct label name = label_of("%s%s%s", fields[cap->field].key,
		                                   kind ? " " : "", kind ? kind->name : "");

		limit_entry_put(entry, name.text, NULL, &limit, limit_line(origin).text);
		json_put_text(entry, "key", fields[cap->field].key);
		json_put_text(entry, "tres", kind ? kind->name : NULL);
	}
}

/* CPUs, GPUs and the like. */
static void put_use(const struct tree *tree, const struct site_qos *qos, const char *account,
                    struct json_object *entry)
{
	const struct usage usage =
		qos ? usage_find(tree->site, (struct usage_key){{.qos = qos}, .account = account})
		    : (struct usage){0};
	struct json_object *in_use = json_put_object(entry, "in_use");

	json_put_number(entry, "running_jobs", usage.running_jobs);
	for (const struct tres_kind *kind = tree->site->tres.items;
	     kind < tree->site->tres.items + tree->site->tres.count; kind++)
		if (kind->id == TRES_ID_CPU ||
		    (tres_is_gres(kind) && tres_set_used(usage.tres, kind->id)))
			json_put_number(in_use, kind->name, tres_set_used(usage.tres, kind->id));
}

static void put_pool(const struct tree *tree, const struct pool *pool, struct json_object *entry)
{
	struct limits *limits = limits_of_pool(tree->limits, pool);
	const struct label name = own_qos_name(tree->site, pool->name);
	const struct site_qos *qos = site_find_qos(tree->site, name.text);

	json_put_text(entry, "name", pool->name);
	json_put_text(entry, "partitions", pool->partitions);
	json_put_text(entry, "qos", name.text);
	put_limits(tree, limits_of_cluster(limits), NULL, json_put_array(entry, "limits"));
	put_use(tree, qos, NULL, entry);

	struct json_object *accounts = json_put_array(entry, "accounts");

	for (size_t i = 0; i < tree->count; i++) {
		const char *account = tree->branches[i].assoc->account;
		struct json_object *item = json_put_object(accounts, NULL);
		struct json_object *own = json_put_array(item, "limits");

		json_put_text(item, "account", account);
		put_limits(tree, limits_for(limits, NULL, account, NULL), account, own);
		put_use(tree, qos, account, item);
		if (!json_object_array_length(own) && !json_number_at(item, "running_jobs"))
			json_object_array_del_idx(accounts, json_object_array_length(accounts) - 1,
			                          1);
	}
}

static void put_pools(const struct tree *tree, struct json_object *list)
{
	const struct pools *pools = limits_pools(tree->limits);

	for (size_t i = 0; i < pools->count; i++)
		put_pool(tree, &pools->items[i], json_put_object(list, NULL));
}

static void print_holder(struct json_object *holder, const char *title, int indent)
{
	struct label use = {""};

	json_object_object_foreach(json_object_object_get(holder, "in_use"), name, amount)
		text_append(use.text, sizeof(use.text), "%s%s=%s", use.text[0] ? "," : "", name,
	                    json_object_get_string(amount));
	output_line(stdout, "%*s%s: %s in use", indent, "", title, use.text);
	limit_entries_print(stdout, indent + 2, holder, "limits");
}

/* Each pool's limits with their lines, and each account's use and own limits there. */
static void print_pools(const struct tree *tree)
{
	struct json_object *report = must_have(json_object_new_object()), *pool, *account;

	put_pools(tree, json_put_array(report, "pools"));
	for (size_t i = 0; (pool = json_item_at(report, "pools", i)); i++) {
		char *title = must_format("Pool %s (%s)", json_text_at(pool, "name"),
		                          json_text_at(pool, "partitions"));

		putchar('\n');
		print_holder(pool, title, 0);
		for (size_t k = 0; (account = json_item_at(pool, "accounts", k)); k++)
			print_holder(account, json_text_at(account, "account"), 2);
		free(title);
	}
	json_object_put(report);
}

static void put_budgets(const struct tree *tree, struct json_object *list)
{
	for (size_t i = 0, count; i < tree->count; i++) {
		const struct balance *budgets = balances_of(
			tree->site->balances, tree->branches[i].assoc->account, NULL, &count);

		for (size_t j = 0; j < count; j++)
			balance_put(list, &budgets[j], true);
	}
}

static void print_budgets(const struct tree *tree)
{
	struct json_object *report = must_have(json_object_new_object());

	put_budgets(tree, json_put_array(report, "budgets"));
	if (json_item_at(report, "budgets", 0))
		fputs("\nBudgets:\n", stdout);
	balance_print_lines(stdout, report);
	json_object_put(report);
}

static void print_json(const struct tree *tree)
{
	struct json_object *document = json_object_new_object();

	json_put_text(document, "cluster", tree->site->cluster);

	struct json_object *list = json_put_array(document, "accounts");

	for (size_t i = 0; i < tree->count; i++) {
		struct json_object *item = json_put_object(list, NULL);

		put_branch(item, tree->site, &tree->branches[i]);
		access_report_put(item, &tree->standings, tree->branches[i].assoc->account);
		json_put_lines(item, "ending_soon", &tree->branches[i].endings);
	}
	put_pools(tree, json_put_array(document, "pools"));
	put_budgets(tree, json_put_array(document, "budgets"));
	output_json(stdout, document);
}

static enum exit_status show(const struct invocation *call, const struct admin_context *context,
                             const struct site *site)
{
	const char *top = call->operand_count ? call->operands[0] : "root";

	if (!site_find_account(site, top))
		return verb_failed("cluster %s has no account %s", site->cluster, top);

	struct limits *limits = limits_create(context->view, context->cluster, site);
	struct tree tree = tree_of(site, context->view, limits, top);

	add_access(&tree, context);
	if (verb_option(call, "json")) {
		print_json(&tree);
	} else {
		tree_print_table(&tree);
		print_pools(&tree);
		print_budgets(&tree);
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
	struct balances *balances = balances_in_force(context.view, context.config->state_folder);

	if (site)
		balances_mark(balances, site);

	const enum exit_status status =
		site ? show(call, &context, site) : verb_failed("%s", err.text);

	site_destroy(site);
	balances_destroy(balances);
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
