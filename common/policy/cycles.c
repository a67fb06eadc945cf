/* Finds accounts that would be their own ancestors on some cluster and day. a may be below b on c1,
 * and b below a on c2, so a cycle among the Parent lines is not yet a fault.
 *
 * First, accounts that are nobody's parent are removed, again and again. In most policies none is
 * left. The rest are tried on each cluster, and each day on which one of their lines starts or
 * ends. */
#include <stdlib.h>

#include "common/policy/model.h"

/* The search gives up after this many steps, which take about a second. */
#define MAX_WORK UINT64_C(100000000)

struct account {
	const char *name;
	size_t first_link, link_count;
	size_t child_count;  /* 0 once it is removed */
	struct link *chosen; /* the Parent line that holds in the case being tried */
	uint64_t walk;       /* the number of the last walk upwards that passed it */
};

/* One Parent value. */
struct link {
	const struct pair *pair;
	struct account *child, *parent; /* parent is NULL if it has no Parent line itself */
	bool reported;
};

struct tree {
	struct account *accounts;
	size_t account_count;
	struct link *links;
	size_t link_count;
	uint64_t walks, work;
};

static void add_account(struct tree *tree, struct line *const *lines, size_t count)
{
	const size_t first_link = tree->link_count;

	for (size_t i = 0; i < count; i++) {
		const struct pair *pair = line_pair(lines[i], "Parent");

		if (pair)
			ARRAY_ADD(tree->links, tree->link_count)->pair = pair;
	}
	if (tree->link_count > first_link)
		*ARRAY_ADD(tree->accounts, tree->account_count) = (struct account){
			.name = lines[0]->name,
			.first_link = first_link,
			.link_count = tree->link_count - first_link,
		};
}

static void connect_accounts(struct tree *tree)
{
	struct map by_name = {0};

	for (size_t i = 0; i < tree->account_count; i++)
		map_add(&by_name, tree->accounts[i].name)->pointer = &tree->accounts[i];
	for (size_t i = 0; i < tree->account_count; i++) {
		struct account *account = &tree->accounts[i];

		for (size_t j = 0; j < account->link_count; j++) {
			struct link *link = &tree->links[account->first_link + j];
			const struct map_entry *parent = map_find(&by_name, link->pair->text);

			link->child = account;
			link->parent = parent ? parent->pointer : NULL;
			if (link->parent)
				link->parent->child_count++;
		}
	}
	map_clear(&by_name, NULL);
}

/* Leaves in tree->links only those of accounts in or above a possible cycle. */
static void remove_leaves(struct tree *tree)
{
	struct account **leaves = must_alloc(tree->account_count, sizeof(struct account *));
	size_t leaf_count = 0, kept = 0;

	for (size_t i = 0; i < tree->account_count; i++)
		if (!tree->accounts[i].child_count)
			leaves[leaf_count++] = &tree->accounts[i];
	while (leaf_count) {
		const struct account *leaf = leaves[--leaf_count];

		for (size_t i = 0; i < leaf->link_count; i++) {
			struct account *parent = tree->links[leaf->first_link + i].parent;

			if (parent && --parent->child_count == 0)
				leaves[leaf_count++] = parent;
		}
	}
	for (size_t i = 0; i < tree->link_count; i++)
		if (tree->links[i].child->child_count)
			tree->links[kept++] = tree->links[i];
	tree->link_count = kept;
	free(leaves);
}

static void report(const struct account *start, struct faults *faults)
{
	enum { SHOWN = 6 };
	const struct pair *pair = start->chosen->pair;
	const struct account *account = start;
	char path[768] = "";
	bool known = true;
	size_t length = 0;

	do {
		const struct pair *step = account->chosen->pair;

		if (length < SHOWN)
			text_append(path, sizeof(path), "%s (%s:%u) -> ", account->name,
			            step->line->file, step->at);
		known &= account->chosen->reported;
		account->chosen->reported = true;
		account = account->chosen->parent;
		length++;
	} while (account != start);
	if (!known)
		fault_add(faults, pair->line->file, pair->at, "Parent makes a cycle: %s%s%s", path,
		          length > SHOWN ? "... -> " : "", start->name);
}

static void choose_parents(struct tree *tree, uint32_t cluster_id, uint64_t time)
{
	for (size_t i = 0; i < tree->link_count; i++)
		tree->links[i].child->chosen = NULL;
	for (size_t i = 0; i < tree->link_count; i++) {
		struct link *link = &tree->links[i];
		const struct link *best = link->child->chosen;
		const struct line *line = link->pair->line;

		tree->work += 4 + line->cluster_count;
		if (line_is_for_time(line, time) && line_is_for_cluster(line, cluster_id) &&
		    (!best || line_rank(line) > line_rank(best->pair->line)))
			link->child->chosen = link;
	}
}

static void walk_upwards(struct tree *tree, struct faults *faults)
{
	const uint64_t first_walk = tree->walks + 1;

	for (size_t i = 0; i < tree->link_count; i++) {
		struct account *account = tree->links[i].child;

		tree->walks++;
		while (account && account->chosen && account->walk < first_walk) {
			account->walk = tree->walks;
			account = account->chosen->parent;
		}
		if (account && account->chosen && account->walk == tree->walks)
			report(account, faults);
	}
}

/* Sorted and without repeats, once set_finish has run. */
struct number_set {
	uint64_t *items;
	size_t count;
};

static void set_add(struct number_set *set, uint64_t number)
{
	*ARRAY_ADD(set->items, set->count) = number;
}

static void set_finish(struct number_set *set)
{
	set->count = array_sort_unique(set->items, set->count, sizeof(*set->items), compare_uint64);
}

static void list_cases(const struct tree *tree, struct number_set *clusters,
                       struct number_set *days)
{
	set_add(clusters, OTHER_CLUSTER);
	set_add(days, 0);
	for (size_t i = 0; i < tree->link_count; i++) {
		const struct line *line = tree->links[i].pair->line;

		for (size_t j = 0; j < line->cluster_count; j++)
			set_add(clusters, line->cluster_ids[j]);
		if (line->from)
			set_add(days, day_start(line->from));
		if (line->until)
			set_add(days, day_end(line->until));
	}
	set_finish(clusters);
	set_finish(days);
}

static void try_cases(struct tree *tree, struct faults *faults)
{
	struct number_set clusters = {0}, days = {0};
	const struct pair *first = tree->links[0].pair;

	list_cases(tree, &clusters, &days);
	for (uint64_t i = 0; i < (uint64_t)clusters.count * days.count; i++) {
		if (tree->work > MAX_WORK) {
			fault_add(faults, first->line->file, first->at,
			          "accounts are each other's Parent on too many different clusters "
			          "and dates to rule out a cycle");
			break;
		}
		choose_parents(tree, (uint32_t)clusters.items[i / days.count],
		               days.items[i % days.count]);
		walk_upwards(tree, faults);
	}
	free(clusters.items);
	free(days.items);
}

void cycles_find(const struct policy *policy, struct faults *faults)
{
	struct tree tree = {0};

	for (size_t first = 0, end; first < policy->line_count; first = end) {
		end = lines_subject_end(policy, first);
		if (policy->sorted[first]->kind == LINE_ACCOUNT)
			add_account(&tree, &policy->sorted[first], end - first);
	}
	if (tree.links) {
		connect_accounts(&tree);
		remove_leaves(&tree);
	}
	if (tree.link_count)
		try_cases(&tree, faults);
	free(tree.accounts);
	free(tree.links);
}
