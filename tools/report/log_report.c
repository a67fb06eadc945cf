#include "tools/report/log_report.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/memory.h"
#include "common/base/text.h"
#include "common/state/audit.h"
#include "tools/nss/identity.h"
#include "tools/report/output.h"

enum { MOST_IN_A_REPLY = 1000 };

struct listing {
	FILE *out;
	const struct log_query *query;
	size_t to_skip, printed;
};

bool log_query_of(const struct query *query, struct log_query *wanted, struct error *err)
{
	uint64_t last = 0, since = 0;

	if (query->last && (!text_to_number(query->last, &last) || !last))
		return error_set(err, "--last needs a number above 0, not \"%.64s\"", query->last);
	if (query->since && (!text_to_number(query->since, &since) || since > INT64_MAX))
		return error_set(err, "\"%.64s\" is not a Unix time", query->since);
	*wanted = (struct log_query){
		.since = (time_t)since,
		.user = query->user,
		.account = query->account,
		.rejected = query->rejected != NULL,
		.last = (size_t)last,
		.json = query->format && strcmp(query->format, "json") == 0,
	};
	return true;
}

static bool is_or_any(const char *wanted, const char *name)
{
	return !wanted || (name && strcasecmp(wanted, name) == 0);
}

/* Slurm shows a coordinator the associations in their accounts, but not what anyone tried to
 * submit. Names must match exactly: Eve.Ng is not shown what concerns eve.ng. */
static bool is_visible(const struct log_query *query, const struct audit_record *record)
{
	return !query->viewer || (record->user && strcmp(query->viewer_name, record->user) == 0) ||
	       (viewer_coordinates(query->viewer, record->account) &&
	        record->kind != AUDIT_REFUSED && record->kind != AUDIT_ADVISED &&
	        record->kind != AUDIT_SHADOWED);
}

static bool is_wanted(const struct log_query *query, const struct audit_record *record)
{
	if (record->time < query->since || !is_visible(query, record))
		return false;
	return is_or_any(query->user, record->user) && is_or_any(query->account, record->account) &&
	       (!query->rejected || record->kind == AUDIT_REFUSED || record->kind == AUDIT_ADVISED);
}

static void put_part(FILE *line, const char *lead, const char *text, const char *tail)
{
	if (text)
		fprintf(line, "%s%s%s", lead, text, tail);
}

static void print_text(FILE *out, const struct audit_record *record)
{
	char *text = NULL, when[32] = "";
	struct tm local;
	size_t size;
	FILE *line = must_have(open_memstream(&text, &size));

	if (localtime_r(&record->time, &local))
		strftime(when, sizeof(when), "%FT%T", &local);
	fprintf(line, "%s %-8s", when, audit_kind_name(record->kind));
	put_part(line, " ", record->user, "");
	put_part(line, record->user ? " in " : " account ", record->account, "");
	put_part(line, " on ", record->partition, "");
	put_part(line, record->user || record->account ? ": " : " ", record->what, "");
	put_part(line, " ", record->before, record->after ? " ->" : "");
	put_part(line, " ", record->after, "");
	put_part(line, " [", record->cause, "]");
	put_part(line, " [by ", record->actor, "]");
	fclose(line);
	output_line(out, "%s", (const char *)must_have(text));
	free(text);
}

/* Records are printed one at a time, since a whole log would make a document of hundreds of MiB in
 * memory. */
static void print_json(FILE *out, const struct audit_record *record, bool first)
{
	struct json_object *object = must_have(json_object_new_object());

	json_put_time(object, "time", record->time);
	json_put_text(object, "kind", audit_kind_name(record->kind));
	json_put_text(object, "user", record->user);
	json_put_text(object, "account", record->account);
	json_put_text(object, "partition", record->partition);
	json_put_text(object, "what", record->what);
	json_put_text(object, "before", record->before);
	json_put_text(object, "after", record->after);
	json_put_text(object, "cause", record->cause);
	json_put_text(object, "actor", record->actor);
	fprintf(out, "%s\n  %s", first ? "[" : ",",
	        json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(object);
}

static void count_record(const struct audit_record *record, void *context)
{
	struct listing *listing = context;

	listing->to_skip += is_wanted(listing->query, record);
}

static void print_record(const struct audit_record *record, void *context)
{
	struct listing *listing = context;

	if (!is_wanted(listing->query, record))
		return;
	if (listing->to_skip) {
		listing->to_skip--;
		return;
	}
	if (listing->query->json)
		print_json(listing->out, record, !listing->printed);
	else
		print_text(listing->out, record);
	listing->printed++;
}

bool log_report(FILE *out, const char *state_folder, const struct log_query *query,
                struct error *err)
{
	struct listing listing = {.out = out, .query = query};

	if (query->last && !audit_read(state_folder, count_record, &listing, err))
		return false;
	listing.to_skip -= listing.to_skip < query->last ? listing.to_skip : query->last;
	if (!audit_read(state_folder, print_record, &listing, err))
		return false;
	if (query->json)
		fputs(listing.printed ? "\n]\n" : "[]\n", out);
	return true;
}

static bool answer_in_part(FILE *out, const char *state_folder, const struct log_query *wanted,
                           struct error *err)
{
	if (!wanted->viewer_name)
		return error_set(err, "the controller's name service does not know you");
	if (wanted->user && strcmp(wanted->user, wanted->viewer_name) != 0 &&
	    !wanted->viewer->accounts.count)
		return error_set(
			err, "only admins, operators and coordinators may read another user's log");
	return log_report(out, state_folder, wanted, err);
}

bool log_answer(FILE *out, const char *state_folder, const struct query *query,
                const struct viewer *viewer, struct error *err)
{
	struct log_query wanted = {0};

	if (!log_query_of(query, &wanted, err))
		return false;
	if (!wanted.last || wanted.last > MOST_IN_A_REPLY)
		wanted.last = MOST_IN_A_REPLY;
	if (viewer->sees_all)
		return log_report(out, state_folder, &wanted, err);

	char *name = identity_name(viewer->uid);

	wanted.viewer = viewer;
	wanted.viewer_name = name;

	const bool done = answer_in_part(out, state_folder, &wanted, err);

	free(name);
	return done;
}
