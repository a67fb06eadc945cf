/* The pools, below the tree. */
#include <stdlib.h>
#include <string.h>

#include "common/site/own_qos.h"
#include "tools/command/tree.h"
#include "tools/report/explain_parts.h"

static void put_limits(const struct tree *tree, const struct user_limits *limits,
                       const char *account, struct json_object *list)
{
	for (const struct cap *cap = limits->caps; cap && cap < limits->caps + limits->cap_count;
	     cap++) {
		const struct origin *origin = cap->limit.origin;
		const struct tres_kind *kind = tres_by_id(&tree->site->tres, cap->tres_id);
		const struct setting value = {cap->field, cap->tres_id, cap->limit.amount, NULL};

		if (account &&
		    (origin->level != LEVEL_ACCOUNT || strcmp(origin->name, account) != 0))
			continue;

		struct json_object *entry = json_put_object(list, NULL);
		char *source = explain_line(origin);

		json_put_text(entry, "key", fields[cap->field].key);
		json_put_text(entry, "tres", kind ? kind->name : NULL);
		json_put_number(entry, "limit", value.number);
		json_put_text(entry, "limit_text",
		              value_is_set(&value) ? value_label(&value).text : "unlimited");
		json_put_text(entry, "source", source);
		free(source);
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
		    (strncmp(kind->name, "gres/", strlen("gres/")) == 0 &&
		     tres_set_used(usage.tres, kind->id)))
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
		const char *account = tree->branches[i].row->account;
		struct json_object *item = json_put_object(accounts, NULL);
		struct json_object *own = json_put_array(item, "limits");

		json_put_text(item, "account", account);
		put_limits(tree, limits_for(limits, NULL, account, NULL), account, own);
		put_use(tree, qos, account, item);
		if (!json_object_array_length(own) &&
		    !json_object_get_int64(json_object_object_get(item, "running_jobs")))
			json_object_array_del_idx(accounts, json_object_array_length(accounts) - 1,
			                          1);
	}
}

void tree_put_pools(const struct tree *tree, struct json_object *list)
{
	const struct pools *pools = limits_pools(tree->limits);

	for (size_t i = 0; i < pools->count; i++)
		put_pool(tree, &pools->items[i], json_put_object(list, NULL));
}

static const char *text_of(struct json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key));
}

static void print_holder(struct json_object *holder, const char *title, int indent)
{
	struct json_object *limits = json_object_object_get(holder, "limits"),
			   *in_use = json_object_object_get(holder, "in_use");
	struct label use = {""};

	json_object_object_foreach(in_use, name, amount)
		text_append(use.text, sizeof(use.text), "%s%s=%s", use.text[0] ? "," : "", name,
	                    json_object_get_string(amount));
	output_line(stdout, "%*s%s: %s in use", indent, "", title, use.text);
	for (size_t i = 0; i < json_object_array_length(limits); i++) {
		struct json_object *limit = json_object_array_get_idx(limits, i);
		const char *tres = text_of(limit, "tres");

		output_line(stdout, "%*s  %s=%s%s%s (%s)", indent, "", text_of(limit, "key"),
		            tres ? tres : "", tres ? "=" : "", text_of(limit, "limit_text"),
		            text_of(limit, "source"));
	}
}

void tree_print_pools(const struct tree *tree)
{
	struct json_object *list = must_have(json_object_new_array());

	tree_put_pools(tree, list);
	for (size_t i = 0; i < json_object_array_length(list); i++) {
		struct json_object *pool = json_object_array_get_idx(list, i),
				   *accounts = json_object_object_get(pool, "accounts");
		char *title = must_format("Pool %s (%s)", text_of(pool, "name"),
		                          text_of(pool, "partitions"));

		putchar('\n');
		print_holder(pool, title, 0);
		for (size_t j = 0; j < json_object_array_length(accounts); j++)
			print_holder(json_object_array_get_idx(accounts, j),
			             text_of(json_object_array_get_idx(accounts, j), "account"), 2);
		free(title);
	}
	json_object_put(list);
}
