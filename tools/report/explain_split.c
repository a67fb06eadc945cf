/* How a user's cap is divided just now. The subject's site has the full values. */
#include "common/hook/wording.h"
#include "common/split/record.h"
#include "tools/report/explain_parts.h"

struct shares {
	struct split_entries record;
	const struct split_entry *items;
	size_t count;
};

static struct shares shares_of(const struct subject *subject)
{
	struct shares shares = {.record = split_record_read(subject->request->state_folder)};

	shares.items = split_entries_of(&shares.record, subject->name, &shares.count);
	return shares;
}

/* NULL unless the entry is a share of a cap that still stands. */
static const struct site_assoc *row_of(const struct subject *subject,
                                       const struct split_entry *entry)
{
	size_t count;
	const struct site_assoc *rows = site_user_assocs(subject->site, subject->name, &count);

	if (entry->field != FIELD_GRP_TRES || !tres_by_id(&subject->site->tres, entry->tres_id))
		return NULL;
	for (size_t i = 0; i < count; i++)
		if (rows[i].id == entry->assoc_id && rows[i].uid == subject->uid)
			return &rows[i];
	return NULL;
}

/* "physics has 8 (4 in use), chem on amd has 24 (24 in use)" */
static void say_shares(char *message, const struct subject *subject, const struct shares *shares,
                       uint32_t tres_id)
{
	const char *comma = "";

	for (size_t i = 0; i < shares->count; i++) {
		const struct split_entry *entry = &shares->items[i];
		const struct site_assoc *row = row_of(subject, entry);

		if (!row || entry->tres_id != tres_id)
			continue;
		SAY(message, "%s%s%s%s has a share of %s (%s in use)", comma, row->account,
		    row->partition ? " on " : "", row->partition ? row->partition : "",
		    tres_amount_text(tres_id, entry->intended).text,
		    tres_amount_text(tres_id, tres_set_used(row->in_use, tres_id)).text);
		comma = ", ";
	}
}

void explain_split(const struct subject *subject)
{
	struct shares shares = shares_of(subject);
	struct json_object *list = json_put_array(subject->report, "split");
	const struct tres_table *tres = &subject->site->tres;

	for (size_t i = 0; i < shares.count; i++) {
		const struct split_entry *entry = &shares.items[i];
		const struct site_assoc *row = row_of(subject, entry);
		struct json_object *item = row ? json_put_object(list, NULL) : NULL;

		if (!row)
			continue;
		json_put_text(item, "account", row->account);
		json_put_text(item, "partition", row->partition);
		json_put_text(item, "name", tres_by_id(tres, entry->tres_id)->name);
		json_put_number(item, "limit", entry->full);
		json_put_number(item, "share", entry->intended);
		json_put_number(item, "in_use", tres_set_used(row->in_use, entry->tres_id));
	}
	for (size_t i = 0; i < tres->count; i++) {
		char message[MESSAGE_SIZE] = "";

		say_shares(message, subject, &shares, tres->items[i].id);
		if (message[0])
			explain_note(subject,
			             "The cap on %s is divided just now (CapScope=user): %s.",
			             tres->items[i].name, message);
	}
	split_entries_clear(&shares.record);
}

static void say_wait(const struct subject *subject, const struct shares *shares, uint32_t tres_id,
                     uint64_t need, struct json_object *causes)
{
	char message[MESSAGE_SIZE] = "";
	struct error cause;

	say_shares(message, subject, shares, tres_id);
	error_set(
		&cause,
		"It waits for its account's turn: one cap on %s is divided between your accounts, "
		"and it needs %s. Just now %s.",
		tres_by_id(&subject->site->tres, tres_id)->name,
		tres_amount_text(tres_id, need).text, message);
	json_put_text(causes, NULL, cause.text);
}

bool explain_split_wait(const struct subject *subject, const struct job *job,
                        struct json_object *causes)
{
	struct shares shares = shares_of(subject);
	bool waits = false, is_closed = false;

	for (size_t i = 0; i < shares.count; i++) {
		const struct split_entry *entry = &shares.items[i];
		const struct site_assoc *row = row_of(subject, entry);
		const uint64_t need = tres_set_used(job->requested, entry->tres_id);

		if (entry->assoc_id != job->assoc_id || entry->intended == entry->full)
			continue;
		is_closed |= entry->field != FIELD_GRP_TRES;
		if (row && need && need <= entry->full &&
		    need + tres_set_used(row->in_use, entry->tres_id) > entry->intended) {
			say_wait(subject, &shares, entry->tres_id, need, causes);
			waits = true;
		}
	}
	if (is_closed)
		json_put_text(
			causes, NULL,
			"Your cap is divided, and this account starts no job for a few seconds "
			"while one that is larger than its share is let in.");
	split_entries_clear(&shares.record);
	return waits || is_closed;
}
