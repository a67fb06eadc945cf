/* An explanation as text for people. */
#include "tools/report/explain_parts.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static bool flag_at(struct json_object *object, const char *key)
{
	return json_object_get_boolean(json_object_object_get(object, key));
}

static void print_job(struct json_object *job, FILE *out)
{
	const char *reason = json_text_at(job, "reason");
	struct json_object *limit = json_object_object_get(job, "limit"), *cause;

	fputc('\n', out);
	output_line(out, "Job %s (account %s, partition %s) is %s%s%s", json_text_at(job, "id"),
	            json_text_at(job, "account") ? json_text_at(job, "account") : "none",
	            json_text_at(job, "partition"), json_text_at(job, "state"),
	            reason ? "; Slurm's reason is " : "", reason ? reason : "");
	if (limit)
		output_line(out, "  Slurm applies %s of %s.", json_text_at(limit, "name"),
		            json_text_at(limit, "holder"));
	for (size_t i = 0; (cause = json_item_at(job, "causes", i)); i++)
		output_line(out, "  %s", json_object_get_string(cause));
	if (json_text_at(job, "next_step"))
		output_line(out, "  %s", json_text_at(job, "next_step"));
}

static void print_partition(struct json_object *partition, const char *options, FILE *out)
{
	const char *chosen = json_text_at(partition, "account"),
		   *message = json_text_at(partition, "message");
	struct json_object *account;

	fputc('\n', out);
	output_line(out, "Partition %s: a job %s %s%s", json_text_at(partition, "name"), options,
	            chosen ? "is charged to " : "gets no account", chosen ? chosen : "");
	for (size_t i = 0; (account = json_item_at(partition, "accounts", i)); i++)
		output_line(out, "  %-16s %-8s %s", json_text_at(account, "name"),
		            flag_at(account, "chosen")  ? "chosen"
		            : flag_at(account, "valid") ? "valid"
		                                        : "invalid",
		            json_text_at(account, "reason"));
	if (message)
		output_line(out, "  sbatch would say: %s", message);
}

static void print_limits(struct json_object *holder, const char *key, FILE *out)
{
	struct json_object *limit;

	for (size_t i = 0; (limit = json_item_at(holder, key, i)); i++)
		output_line(out, "  %-16s %s in use of %s (%s)", json_text_at(limit, "name"),
		            json_text_at(limit, "in_use_text"), json_text_at(limit, "limit_text"),
		            json_text_at(limit, "source"));
}

static void print_assoc(struct json_object *assoc, FILE *out)
{
	const char *partition = json_text_at(assoc, "partition");
	struct json_object *limit;

	fputc('\n', out);
	output_line(out, "Account %s%s%s: %s of %s jobs running%s", json_text_at(assoc, "account"),
	            partition ? " on partition " : "", partition ? partition : "",
	            json_text_at(assoc, "running_jobs"), json_text_at(assoc, "submitted_jobs"),
	            json_item_at(assoc, "limits", 0) || json_item_at(assoc, "other_limits", 0)
	                    ? ""
	                    : ", no limits");
	print_limits(assoc, "limits", out);
	for (size_t i = 0; (limit = json_item_at(assoc, "other_limits", i)); i++) {
		const char *in_use = json_text_at(limit, "in_use_text");

		output_line(out, "  %s of %s: %s%s%s (%s)", json_text_at(limit, "name"),
		            json_text_at(limit, "holder"), in_use ? in_use : "",
		            in_use ? " in use of " : "", json_text_at(limit, "limit_text"),
		            json_text_at(limit, "source"));
	}
}

static void print_pool(struct json_object *pool, bool names_accounts, FILE *out)
{
	struct json_object *limit;

	fputc('\n', out);
	output_line(out, "Pool %s (%s)%s", json_text_at(pool, "name"),
	            json_text_at(pool, "partitions"),
	            !flag_at(pool, "enforced")        ? " is not enforced yet:"
	            : json_item_at(pool, "limits", 0) ? ":"
	                                              : ": no limits");
	for (size_t i = 0; (limit = json_item_at(pool, "limits", i)); i++) {
		const char *in_use = json_text_at(limit, "in_use_text"),
			   *name = json_text_at(limit, "name");
		const bool is_accounts = names_accounts && strstr(name, "Account");

		output_line(out, "  %-16s %s%s%s%s%s (%s)", name, in_use ? in_use : "",
		            in_use ? " in use of " : "", json_text_at(limit, "limit_text"),
		            is_accounts ? " in " : "",
		            is_accounts ? json_text_at(limit, "account") : "",
		            json_text_at(limit, "source"));
	}
}

void explain_print(struct json_object *report, FILE *out)
{
	const char *usual = json_text_at(report, "default_account");
	struct json_object *item = json_object_object_get(report, "job");

	output_line(out, "%s on %s: %s%s", json_text_at(report, "user"),
	            json_text_at(report, "cluster"),
	            usual                                     ? "default account "
	            : json_item_at(report, "associations", 0) ? "no default account"
	                                                      : "not enrolled",
	            usual ? usual : "");
	if (item)
		print_job(item, out);
	for (size_t i = 0; (item = json_item_at(report, "partitions", i)); i++)
		print_partition(item, json_text_at(report, "options"), out);
	if (json_item_at(report, "totals", 0) && json_item_at(report, "associations", 1)) {
		fputs("\nOver all accounts:\n", out);
		print_limits(report, "totals", out);
	}
	for (size_t i = 0; (item = json_item_at(report, "pools", i)); i++)
		print_pool(item, json_item_at(report, "associations", 1), out);
	for (size_t i = 0; (item = json_item_at(report, "associations", i)); i++)
		print_assoc(item, out);
	for (size_t i = 0; (item = json_item_at(report, "notes", i)); i++) {
		if (!i)
			fputc('\n', out);
		output_line(out, "%s", json_object_get_string(item));
	}
}

void explain_note(const struct subject *subject, const char *format, ...)
{
	struct error note;
	va_list args;

	va_start(args, format);
	vsnprintf(note.text, sizeof(note.text), format, args);
	va_end(args);
	json_put_text(json_object_object_get(subject->report, "notes"), NULL, note.text);
}
