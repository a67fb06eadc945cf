#include "tools/slurm/export.h"

#include <inttypes.h>
#include <stddef.h>
#include <stdlib.h>

#include "common/base/text.h"
#include "common/site/account_tree.h"
#include "common/site/value.h"
#include "tools/slurm/session.h"

struct exporter {
	struct session session;
	struct export *export;
	struct site *site;
	struct map users, accounts; /* records, by name */
};

static void *find_record(const struct map *records, const char *key)
{
	const struct map_entry *entry = map_find(records, key);

	return entry ? entry->pointer : NULL;
}

static void put(struct exporter *exporter, struct export_entry *entry, const char *key,
                const char *text)
{
	if (text && *text)
		*ARRAY_ADD(entry->values, entry->value_count) =
			(struct export_value){key, site_intern(exporter->site, text)};
}

/* Consumes the list. */
static void put_list(struct exporter *exporter, struct export_entry *entry, const char *key,
                     struct names *list)
{
	char *joined = names_join(list, ",");

	put(exporter, entry, key, joined);
	free(joined);
	names_clear(list);
}

/* "sacctmgr load" spells two fields in its own way. */
static const char *key_of(enum field field)
{
	return field == FIELD_MAX_WALL             ? "MaxWallDurationPerJob"
	       : field == FIELD_MIN_PRIO_THRESHOLD ? "MinPrioThresh"
	                                           : field_name(field);
}

static void put_field(struct exporter *exporter, struct export_entry *entry, enum field field)
{
	const struct tres_table *tres = &exporter->site->tres;
	struct names items = {0};

	for (size_t i = 0; i < (field_is_tres(field) ? tres->count : 1); i++) {
		const struct setting value = value_read((struct holder){.assoc = entry->assoc},
		                                        field, tres->items[i].id);

		if (value_is_set(&value) && field_is_tres(field))
			names_add_line(&items, "%s=%" PRIu64, tres->items[i].name, value.number);
		else if (value_is_set(&value) && (field_is_text(field) || field == FIELD_FAIRSHARE))
			names_add(&items, value.text ? value.text : value_label(&value).text);
		else if (value_is_set(&value))
			names_add_line(&items, "%" PRIu64, value.number);
	}
	put_list(exporter, entry, key_of(field), &items);
}

static void put_user(struct exporter *exporter, struct export_entry *entry,
                     const slurmdb_user_rec_t *user)
{
	struct scratch *scratch = &exporter->session.scratch;
	struct names coordinated = {0}, wckeys = {0};

	if (user->admin_level > SLURMDB_ADMIN_NONE)
		put(exporter, entry, "AdminLevel",
		    user->admin_level == SLURMDB_ADMIN_OPERATOR ? "Operator" : "Administrator");
	for (void **item = scratch_items(scratch, user->coord_accts); *item; item++) {
		const slurmdb_coord_rec_t *coordinator = *item;

		if (coordinator->direct == 1 &&
		    site_find_account(exporter->site, coordinator->name))
			names_add(&coordinated, coordinator->name);
	}
	put_list(exporter, entry, "Coordinator", &coordinated);

	/* slurmdbd makes the WCKeys that start with '*' by itself. */
	for (void **item = scratch_items(scratch, user->wckey_list); *item; item++) {
		const slurmdb_wckey_rec_t *wckey = *item;

		if (wckey->name && *wckey->name && *wckey->name != '*')
			names_add(&wckeys, wckey->name);
	}
	put_list(exporter, entry, "WCKeys", &wckeys);
	put(exporter, entry, "DefaultWCKey", user->default_wckey);
}

static void note_qos(struct names *noted, const char *list)
{
	for (struct label name; text_next_name(&list, &name);) {
		const char *bare = name.text + (*name.text == '+' || *name.text == '-');

		if (!names_has(noted, bare))
			names_add(noted, bare);
	}
}

static void export_assoc(struct exporter *exporter, const struct site_assoc *assoc)
{
	struct export *export = exporter->export;
	struct export_entry *entry = ARRAY_ADD(export->entries, export->entry_count);
	const slurmdb_user_rec_t *user =
		assoc->user ? find_record(&exporter->users, assoc->user) : NULL;
	const slurmdb_account_rec_t *account =
		assoc->parent ? find_record(&exporter->accounts, assoc->account) : NULL;

	entry->assoc = assoc;
	put(exporter, entry, "Partition", assoc->partition);
	if (assoc->user)
		put(exporter, entry, "DefaultAccount",
		    site_default_account(exporter->site, assoc->user));
	if (user)
		put_user(exporter, entry, user);
	if (account) {
		put(exporter, entry, "Description", account->description);
		put(exporter, entry, "Organization", account->organization);
	}
	for (enum field field = 0; field < FIELD_COUNT; field++)
		if (field != FIELD_EXCEPTION_QOS && field != FIELD_PARENT &&
		    field != FIELD_IS_DEFAULT)
			put_field(exporter, entry, field);
	put(exporter, entry, "Comment", assoc->comment);
	note_qos(&export->qos, assoc->qos);
	note_qos(&export->qos, assoc->default_qos);
}

static void export_assocs(struct exporter *exporter)
{
	const struct site *site = exporter->site;
	size_t count;
	const struct site_assoc **accounts = site_accounts_top_down(site, "root", &count);

	/* For an account its first user's association, and for a user's association the next in
	 * that account. */
	size_t *next = must_alloc(site->assoc_count, sizeof(*next));

	for (size_t i = site->assoc_count; i-- > site->account_count;) {
		const struct site_assoc *account = site_parent(site, &site->assocs[i]);

		if (account) {
			next[i] = next[account - site->assocs];
			next[account - site->assocs] = i;
		}
	}
	for (size_t i = 0; i < count; i++) {
		export_assoc(exporter, accounts[i]);
		for (size_t user = next[accounts[i] - site->assocs]; user; user = next[user])
			export_assoc(exporter, &site->assocs[user]);
	}
	free(next);
	free(accounts);
}

static bool read_users_and_accounts(struct exporter *exporter)
{
	struct session *session = &exporter->session;
	slurmdb_assoc_cond_t here = session_filter(session);
	slurmdb_user_cond_t users = {.assoc_cond = &here, .with_coords = 1, .with_wckeys = 1};

	void **item = SESSION_GET(session, slurmdb_users_get, &users, "list users");

	if (!item)
		return false;
	for (; *item; item++)
		map_add(&exporter->users, ((slurmdb_user_rec_t *)*item)->name)->pointer = *item;
	item = SESSION_GET(session, slurmdb_accounts_get, NULL, "list accounts");
	if (!item)
		return false;
	for (; *item; item++)
		map_add(&exporter->accounts, ((slurmdb_account_rec_t *)*item)->name)->pointer =
			*item;
	return true;
}

bool database_export(struct database *db, struct export *export, struct error *err)
{
	struct exporter exporter = {
		.export = export, .users.ignore_case = true, .accounts.ignore_case = true};

	if (session_open(&exporter.session, db, err))
		exporter.site =
			session_read_assocs(&exporter.session, &(struct scope){.all_users = true});

	const bool ok = exporter.site && read_users_and_accounts(&exporter);

	*export = (struct export){0};
	if (ok) {
		export_assocs(&exporter);
		export->site = exporter.site;
		exporter.session.names = NULL;
	}
	map_clear(&exporter.users, NULL);
	map_clear(&exporter.accounts, NULL);
	return session_close(&exporter.session, ok);
}

void export_clear(struct export *export)
{
	for (size_t i = 0; i < export->entry_count; i++)
		free(export->entries[i].values);
	free(export->entries);
	names_clear(&export->qos);
	site_destroy(export->site);
	*export = (struct export){0};
}
