/* An explanation as text for people. */
#include "tools/report/balance.h"
#include "tools/report/explain_parts.h"

#include <stdarg.h>
#include <stdio.h>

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
	if (json_text_at(partition, "qos"))
		output_line(out, "  It gets QOS %s: %s.", json_text_at(partition, "qos"),
		            json_text_at(partition, "qos_reason"));
}

static void print_assoc(struct json_object *assoc, FILE *out)
{
	const char *partition = json_text_at(assoc, "partition");

	fputc('\n', out);
	output_line(out, "Account %s%s%s: %s of %s jobs running", json_text_at(assoc, "account"),
	            partition ? " on partition " : "", partition ? partition : "",
	            json_text_at(assoc, "running_jobs"), json_text_at(assoc, "submitted_jobs"));
	limit_entries_print(out, 2, assoc, "limits");
	limit_entries_print(out, 2, assoc, "other_limits");
	balance_print_lines(out, assoc);
}

static void print_qos(struct json_object *qos, FILE *out)
{
	fputc('\n', out);
	output_line(out, "QOS %s%s:%s", json_text_at(qos, "name"),
	            flag_at(qos, "needs_reservation") ? ", only in a reservation" : "",
	            json_item_at(qos, "limits", 0) ? "" : " nothing further is limited");
	limit_entries_print(out, 2, qos, "limits");
}

static void print_pool(struct json_object *pool, FILE *out)
{
	const char *ending = json_item_at(pool, "limits", 0) ? ":" : ": no limits";

	fputc('\n', out);
	output_line(out, "Pool %s (%s)%s", json_text_at(pool, "name"),
	            json_text_at(pool, "partitions"),
	            flag_at(pool, "enforced") ? ending : " is not enforced yet:");
	limit_entries_print(out, 2, pool, "limits");
}

void explain_print(struct json_object *report, FILE *out)
{
	const char *usual = json_text_at(report, "default_account");
	const uint64_t assoc_count = json_number_at(report, "association_count");
	const char *without_default = assoc_count ? "no default account" : "not enrolled";
	struct json_object *item = json_object_object_get(report, "job");

	output_line(out, "%s on %s: %s%s", json_text_at(report, "user"),
	            json_text_at(report, "cluster"), usual ? "default account " : without_default,
	            usual ? usual : "");
	if (item)
		print_job(item, out);
	for (size_t i = 0; (item = json_item_at(report, "partitions", i)); i++)
		print_partition(item, json_text_at(report, "options"), out);
	if (json_item_at(report, "totals", 0) && assoc_count > 1) {
		fputs("\nOver all accounts:\n", out);
		limit_entries_print(out, 2, report, "totals");
	}
	for (size_t i = 0; (item = json_item_at(report, "pools", i)); i++)
		print_pool(item, out);
	for (size_t i = 0; (item = json_item_at(report, "associations", i)); i++)
		print_assoc(item, out);
	/* A site's only QOS is worth no word unless it limits something. */
	for (size_t i = 0; (item = json_item_at(report, "qos", i)); i++)
		if (json_item_at(report, "qos", 1) || json_item_at(item, "limits", 0) ||
		    flag_at(item, "needs_reservation"))
			print_qos(item, out);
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
