#include "plugins/decide/wording.h"

#include "plugins/decide/other_options.h"

enum { MAX_ACCOUNTS_NAMED = 8 };

static const char *partition_name(const struct placement *place, uint32_t index)
{
	return snapshot_name(place->snap, TABLE_PARTITIONS, place->partitions[index]);
}

static void say_names(char *message, const struct snapshot *snap, enum snapshot_table table,
                      const uint32_t *rows, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		SAY(message, "%s%s", i ? "," : "", snapshot_name(snap, table, rows[i]));
}

void say_partitions(char *message, const struct placement *place)
{
	SAY(message, place->partition_count > 1 ? "partitions " : "partition ");
	say_names(message, place->snap, TABLE_PARTITIONS, place->partitions,
	          place->partition_count);
}

static void say_qos(char *message, const struct placement *place)
{
	SAY(message, place->qos_count ? "QOS " : "its default QOS");
	say_names(message, place->snap, TABLE_QOS, place->qos, place->qos_count);
}

void say_fault(char *message, const struct placement *place, const char *account,
               enum access access)
{
	if (access == ACCESS_NOT_A_MEMBER) {
		SAY(message, "you are not in account %.64s on %s", account,
		    snapshot_text(place->snap, place->snap->settings.cluster));
		return;
	}
	if (access == ACCESS_QOS_NEEDS_RESERVATION) {
		SAY(message, "account %.64s can use ", account);
		say_qos(message, place);
		SAY(message, " only in a reservation (--reservation)");
		return;
	}
	SAY(message, "account %.64s cannot use ", account);
	if (access == ACCESS_QOS_NOT_HELD) {
		say_qos(message, place);
	} else if (access == ACCESS_RESERVATION_DENIES) {
		SAY(message,
		    place->reservation_count > 1 ? "all of reservations " : "reservation ");
		say_names(message, place->snap, TABLE_RESERVATIONS, place->reservations,
		          place->reservation_count);
	} else {
		SAY(message, "%s", place->partition_count > 1 ? "all of " : "");
		say_partitions(message, place);
	}
	if (access == ACCESS_SPLIT_BY_PARTITIONS)
		SAY(message, " in one job");
	if (access == ACCESS_QOS_DENIED) {
		SAY(message, " with ");
		say_qos(message, place);
	}
}

bool say_valid_accounts(char *message, const struct placement *place)
{
	uint32_t found = 0;

	for (uint32_t cursor = 0, account;
	     (account = choice_next_account(place, &cursor)) != ROW_NONE;)
		if (choice_access(place, account, NULL) == ACCESS_FULL &&
		    found++ < MAX_ACCOUNTS_NAMED)
			SAY(message, "%s%s", found > 1 ? ", " : "",
			    snapshot_name(place->snap, TABLE_ACCOUNTS, account));
	if (found > MAX_ACCOUNTS_NAMED)
		SAY(message, " and %u more", found - MAX_ACCOUNTS_NAMED);
	return found > 0;
}

static bool say_account_for_each(char *message, const struct placement *place)
{
	struct placement single = *place;
	bool found = false;

	single.partition_count = 1;
	for (uint32_t i = 0; i < place->partition_count; i++) {
		single.partitions[0] = place->partitions[i];

		const struct choice choice = choice_make(&single);

		if (choice.reason == CHOICE_NONE)
			continue;
		SAY(message, "%s-p %s -A %s", found ? ", or " : "", partition_name(place, i),
		    snapshot_name(place->snap, TABLE_ACCOUNTS, choice.account));
		found = true;
	}
	return found;
}

static void say_options(char *message, const struct other_options *options)
{
	const struct placement *place = &options->place;

	SAY(message, "-p ");
	say_names(message, place->snap, TABLE_PARTITIONS, place->partitions,
	          place->partition_count);
	SAY(message, " -A %s", snapshot_name(place->snap, TABLE_ACCOUNTS, options->account));
	SAY(message, "%s", place->qos_count ? " -q " : "");
	say_names(message, place->snap, TABLE_QOS, place->qos, place->qos_count);
	SAY(message, "%s", place->reservation_count ? " --reservation=" : "");
	say_names(message, place->snap, TABLE_RESERVATIONS, place->reservations,
	          place->reservation_count);
}

void say_way_out(char *message, const struct placement *place, uint32_t preferred)
{
	char ways[MESSAGE_SIZE] = "";
	struct other_options options;
	const bool has_accounts = say_valid_accounts(ways, place);
	const bool has_one_for_each = !has_accounts && say_account_for_each(ways, place);

	if (has_accounts || has_one_for_each)
		SAY(message, " You can use: %s.", ways);
	if (has_one_for_each)
		return;
	if (!other_options_find(place, preferred, &options)) {
		say_contact(message, place->snap);
		return;
	}
	SAY(message, " Submit with: ");
	say_options(message, &options);
}

void say_contact(char *message, const struct snapshot *snap)
{
	const char *contact = snapshot_text(snap, snap->settings.contact);

	SAY(message, " Ask %s.", *contact ? contact : "your cluster's admins");
}
