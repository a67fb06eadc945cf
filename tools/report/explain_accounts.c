/* A user's accounts: which one a job gets, shown by running the hook's decision on a job with the
 * options of the query; and which are blocked, have lapsed or are about to. */
#include <stdlib.h>
#include <strings.h>

#include "plugins/decide/decide.h"
#include "plugins/decide/wording.h"
#include "tools/report/access_report.h"
#include "tools/report/explain_parts.h"

static const struct origin *user_line(const struct subject *subject, const char *partition)
{
	const struct rules *rules = rules_find(&subject->request->view->users, subject->name);
	const struct origin *general = NULL;

	for (size_t i = 0; rules && i < rules->choice_count; i++) {
		const struct choice_rule *rule = &rules->choices[i];

		if (!rule->partition)
			general = &rule->accounts.origin;
		else if (strcasecmp(rule->partition, partition) == 0)
			return &rule->accounts.origin;
	}
	return general;
}

static void say_why_it_won(char *why, const struct subject *subject, const struct placement *place,
                           enum choice_reason reason)
{
	static const char *const reasons[] = {
		[CHOICE_USER_LINE] = "the user's DefaultAccount line names it",
		[CHOICE_PARTITION_LINE] = "the partition's DefaultAccount line names it",
		[CHOICE_SLURM_DEFAULT] = "it is the user's default account in Slurm",
		[CHOICE_ONLY_ONE] = "it is the only valid account",
		[CHOICE_FIRST_OF_SEVERAL] =
			"it is the first valid one: those bound to the partition, then by name",
	};
	const char *partition = snapshot_text(place->snap, placement_partition(place, 0)->name);
	const struct rules *rules = rules_find(&subject->request->view->partitions, partition);
	const struct origin *line = reason == CHOICE_USER_LINE ? user_line(subject, partition)
	                            : reason == CHOICE_PARTITION_LINE && rules
	                                    ? &rules->default_accounts.origin
	                                    : NULL;

	SAY(why, "%s", reasons[reason]);
	if (line && line->file)
		SAY(why, " (%s:%u)", line->file, line->line);
}

static const char *why_it_lost(const struct placement *place, enum access access)
{
	static const char *const faults[] = {
		[ACCESS_FULL] = "valid with -A, but not the first choice",
		[ACCESS_PARTIAL] = "not every partition of the list lets it in",
		[ACCESS_NOT_A_MEMBER] = "the user is not in it",
		[ACCESS_BOUND_ELSEWHERE] = "the user has it on other partitions only",
		[ACCESS_SPLIT_BY_PARTITIONS] = "these partitions need different associations",
		[ACCESS_PARTITION_DENIES] =
			"the partition's AllowAccounts or DenyAccounts shuts it out",
		[ACCESS_QOS_NOT_HELD] = "it has no default QOS that it may use",
		[ACCESS_QOS_NEEDS_RESERVATION] =
			"the QOS works only in a reservation (--reservation)",
		[ACCESS_QOS_DENIED] =
			"the partition's AllowQos or DenyQos shuts out its default QOS",
		[ACCESS_RESERVATION_DENIES] = "the reservation shuts it out",
	};

	if (place->qos_count && access == ACCESS_QOS_NOT_HELD)
		return "it may not use that QOS";
	if (place->qos_count && access == ACCESS_QOS_DENIED)
		return "the partition's AllowQos or DenyQos shuts out that QOS";
	return faults[access];
}

static void list_accounts(const struct subject *subject, const struct placement *place,
                          struct choice choice, struct json_object *list)
{
	for (uint32_t cursor = 0, account;
	     (account = choice_next_account(place, &cursor)) != ROW_NONE;) {
		struct json_object *entry = json_put_object(list, NULL);
		const struct assoc_row *assoc;
		const enum access access = choice_access(place, account, &assoc);
		char why[MESSAGE_SIZE] = "";
		const bool is_named = subject->request->query->account != NULL;

		if (is_named && access == ACCESS_FULL)
			SAY(why, "%s", account == choice.account ? "-A names it" : "valid with -A");
		else if (account == choice.account && !is_named)
			say_why_it_won(why, subject, place, choice.reason);
		else if (access == ACCESS_CLOSED)
			SAY(why, "%s", snapshot_text(place->snap, assoc->closed_for));
		else if (access == ACCESS_FULL && choice.reason == CHOICE_NONE &&
		         snapshot_has(place->snap, SNAPSHOT_LISTED_CHOICE))
			SAY(why, "valid with -A only, under AccountChoice=listed");
		else
			SAY(why, "%s", why_it_lost(place, access));
		json_put_text(entry, "name", snapshot_name(place->snap, TABLE_ACCOUNTS, account));
		json_put_bool(entry, "valid", access_is_accepted(access));
		json_put_bool(entry, "chosen", account == choice.account);
		json_put_text(entry, "reason", why);
	}
}

static struct choice choice_for(const struct placement *place, const struct job_request *request,
                                const struct verdict *verdict)
{
	struct choice choice = {.reason = CHOICE_NONE, .account = ROW_NONE};

	if (!request->account)
		return verdict->action == ACTION_REFUSE_AMBIGUOUS ? choice : choice_make(place);

	const uint32_t named =
		snapshot_find(place->snap, TABLE_ACCOUNTS, span_of(request->account));

	if (access_is_accepted(choice_access(place, named, &choice.assoc)))
		choice.account = named;
	else
		choice.assoc = NULL;
	return choice;
}

/* The QOS that the job runs in with this association, and why. */
static void put_qos(const struct subject *subject, const struct placement *place,
                    const struct assoc_row *assoc, const struct verdict *verdict,
                    struct json_object *entry)
{
	const char *named = subject->request->query->qos;
	uint32_t count, index;
	const uint32_t *qos = placement_qos(place, assoc, &count);
	const char *unchanged =
		named || !count ? named : snapshot_name(place->snap, TABLE_QOS, *qos);
	char why[MESSAGE_SIZE] = "";

	if (placement_default_qos(place, assoc, &index)) {
		const char *partition =
			snapshot_text(place->snap, placement_partition(place, index)->name);
		const struct rules *rules =
			rules_find(&subject->request->view->partitions, partition);

		SAY(why, "the partition's DefaultQOS line names it");
		if (rules && rules->default_qos.text)
			SAY(why, " (%s:%u)", rules->default_qos.origin.file,
			    rules->default_qos.origin.line);
	} else {
		SAY(why, "%s", named ? "-q names it" : "it is the association's default");
	}
	if (unchanged && verdict->qos[0] && strcasecmp(verdict->qos, unchanged) != 0)
		SAY(why, "; the job runs in %s, a copy that has the user's own limits",
		    verdict->qos);
	json_put_text(entry, "qos", unchanged);
	json_put_text(entry, "qos_reason", why);
}

static bool add_partition(const struct subject *subject, const char *names,
                          struct json_object *list)
{
	const struct query *query = subject->request->query;
	const struct job_request request = {.uid = subject->uid,
	                                    .account = query->account,
	                                    .partitions = names,
	                                    .qos = query->qos};
	struct placement place;
	struct verdict verdict;

	if (!placement_resolve(&place, subject->snap, &request))
		return false;
	if (!place.user)
		return true;
	decide_submit(subject->snap, FRESHNESS_LIVE, &request, &verdict);

	struct json_object *entry = json_put_object(list, NULL);
	const struct choice choice = choice_for(&place, &request, &verdict);

	json_put_text(entry, "name", names);
	json_put_text(entry, "account",
	              choice.account == ROW_NONE
	                      ? NULL
	                      : snapshot_name(subject->snap, TABLE_ACCOUNTS, choice.account));
	json_put_text(entry, "message", verdict.message[0] ? verdict.message : NULL);
	if (choice.assoc)
		put_qos(subject, &place, choice.assoc, &verdict, entry);
	list_accounts(subject, &place, choice, json_put_array(entry, "accounts"));
	return true;
}

bool explain_accounts(const struct subject *subject, struct error *err)
{
	const char *asked = subject->request->query->partition;
	const char *account = subject->request->query->account, *qos = subject->request->query->qos;
	struct json_object *list = json_put_array(subject->report, "partitions");
	char options[MESSAGE_SIZE] = "without -A";

	if (account)
		snprintf(options, sizeof(options), "with -A %.64s", account);
	if (qos)
		SAY(options, account ? " -q %.64s" : " and with -q %.64s", qos);
	json_put_text(subject->report, "options", options);
	for (struct span name; text_next_item(&qos, &name);)
		if (snapshot_find(subject->snap, TABLE_QOS, name) == ROW_NONE)
			return error_set(err, "there is no QOS \"%.*s\"", SPAN_ARGS(name));
	if (asked)
		return add_partition(subject, asked, list) ||
		       error_set(err, "%s has no partition \"%.64s\" that takes jobs",
		                 subject->site->cluster, asked);
	for (size_t i = 0; i < subject->site->partition_count; i++)
		add_partition(subject, subject->site->partitions[i].name, list);
	return true;
}

/* By name too, for a login that is gone. */
static bool is_own(const struct subject *subject, const struct site_assoc *assoc)
{
	return strcasecmp(assoc->user, subject->name) == 0 ||
	       (assoc->uid == subject->uid && assoc->uid != UID_UNKNOWN);
}

static bool bears_on(const struct subject *subject, const struct site_assoc *assoc)
{
	const struct site *site = subject->site;

	if (assoc->user)
		return is_own(subject, assoc);
	for (size_t i = site->account_count; i < site->assoc_count; i++)
		if (is_own(subject, &site->assocs[i]) &&
		    site_account_within(site, site->assocs[i].account, assoc->account))
			return true;
	return false;
}

static void note_endings(const struct subject *subject)
{
	const struct site *site = subject->site;
	struct names endings = {0};

	for (size_t i = site->account_count; i < site->assoc_count; i++) {
		const struct site_assoc *assoc = &site->assocs[i];

		if (is_own(subject, assoc) && assoc->access.is_granted &&
		    (assoc[-1].user != assoc->user || assoc[-1].account != assoc->account))
			standings_ending_soon(subject->request->view, assoc->account, time(NULL),
			                      &endings);
	}
	for (size_t i = 0; i < endings.count; i++)
		explain_note(subject, "The %s.", endings.items[i]);
	names_clear(&endings);
}

void explain_access(const struct subject *subject)
{
	struct standings all =
		standings_find(subject->request->view, subject->site, subject->owned, time(NULL));
	struct standings own = {0};

	for (size_t i = 0; i < all.count; i++) {
		const struct standing *standing = &all.items[i];
		const char *partition = standing->assoc->partition;

		if (!bears_on(subject, standing->assoc))
			continue;
		*ARRAY_ADD(own.items, own.count) = *standing;
		explain_note(subject, "Account %s%s%s (%s): %s.", standing->assoc->account,
		             partition ? " on partition " : "", partition ? partition : "",
		             standing_name(standing->kind), standing->cause);
	}
	access_report_put(subject->report, &own, NULL);
	note_endings(subject);
	free(own.items);
	standings_clear(&all);
}
