/* "steward dump": the cluster's associations, as a file for "sacctmgr load". */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/state/ownership.h"
#include "tools/command/context.h"
#include "tools/command/verb.h"
#include "tools/report/output.h"
#include "tools/slurm/export.h"

/* In quotes, or a ':' would end the value. sacctmgr can read no quote within them, and itself
 * stores one as '`'. */
static void print_quoted(FILE *out, const char *text)
{
	char *line = must_strdup(text);

	text_defuse(line);
	fputc('\'', out);
	for (const char *c = line; *c; c++) {
		if (*c == '#' || *c == '\\')
			fputc('\\', out);
		fputc(*c == '\'' || *c == '"' ? '`' : *c, out);
	}
	fputc('\'', out);
	free(line);
}

static void print_line(FILE *out, const char *kind, const char *name,
                       const struct export_entry *entry)
{
	fprintf(out, "%s - ", kind);
	print_quoted(out, name);
	for (size_t i = 0; entry && i < entry->value_count; i++) {
		fprintf(out, ":%s=", entry->values[i].key);
		print_quoted(out, entry->values[i].text);
	}
	fputc('\n', out);
}

static void print_header(FILE *out, const struct export *export, const struct tm *now)
{
	char *qos = names_join(&export->qos, ",");
	char date[32];

	strftime(date, sizeof(date), "%F %T %z", now);
	output_line(out, "# steward dump, format 1: cluster %s at %s", export->site->cluster, date);
	output_line(
		out,
		"# Restore with \"sacctmgr load FILE\", once slurmctld has registered its TRES.");
	if (export->qos.count && strcmp(qos, "normal") != 0)
		output_line(out, "# These QOS must exist first: %s", qos);
	free(qos);
}

/* What "plan --against" needs besides. A backup must not fail for want of it. */
static void print_site(FILE *out, struct database *db, const struct local_config *config)
{
	struct saved_site saved = {.owned = ownership_create(config->state_folder)};
	struct error err;

	if ((saved.cluster = controller_load_site(&(struct scope){0}, &err)) &&
	    (saved.database = database_load(
		     db, &(struct scope){.all_users = true, .with_coordinators = true}, &err)) &&
	    store_refresh(saved.owned, &err) &&
	    (!store_damage(saved.owned) || error_set(&err, "%s", store_damage(saved.owned))))
		saved_site_print(&saved, out);
	else
		verb_failed("this dump will not do for \"plan --against\": %s", err.text);
	site_destroy(saved.cluster);
	site_destroy(saved.database);
	store_destroy(saved.owned);
}

static char *format_dump(struct database *db, const struct export *export, const struct tm *now,
                         size_t *size)
{
	char *text = NULL;
	FILE *out = must_have(open_memstream(&text, size));
	const char *parent = NULL;

	print_header(out, export, now);
	for (const struct export_entry *entry = export->entries;
	     entry < export->entries + export->entry_count; entry++) {
		const struct site_assoc *assoc = entry->assoc;
		const char *above = assoc->user ? assoc->account : assoc->parent;

		if (above && above != parent)
			print_line(out, "Parent", parent = above, NULL);
		if (assoc->user)
			print_line(out, "User", assoc->user, entry);
		else if (above)
			print_line(out, "Account", assoc->account, entry);
		else
			print_line(out, "Cluster", export->site->cluster, entry);
	}
	print_site(out, db, context_config());
	fclose(out);
	return must_have(text);
}

static FILE *create_dated(const char *folder, const char *cluster, const struct tm *now,
                          char **path)
{
	char date[32], suffix[16] = "";

	strftime(date, sizeof(date), "%F_%H%M%S", now);
	for (unsigned copy = 2;; copy++) {
		*path = must_format("%s/%s-%s%s.cfg", folder, cluster, date, suffix);

		const int fd = open(*path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

		if (fd >= 0 || errno != EEXIST)
			return fd >= 0 ? must_have(fdopen(fd, "w")) : NULL;
		free(*path);
		snprintf(suffix, sizeof(suffix), "_%u", copy);
	}
}

/* The new file's path, or NULL. Half a dump is not left behind. */
static char *save(const char *folder, const char *cluster, const struct tm *now, const char *text,
                  size_t size)
{
	char *path;
	FILE *file = create_dated(folder, cluster, now, &path);
	const bool saved = file && fwrite(text, 1, size, file) == size && fflush(file) == 0 &&
	                   fsync(fileno(file)) == 0;

	if (!saved)
		verb_failed("cannot write %s: %s", path, strerror(errno));
	if (file)
		fclose(file);
	if (saved)
		return path;
	if (file)
		unlink(path);
	free(path);
	return NULL;
}

static void print_json(const struct export *export, const char *path)
{
	struct json_object *document = json_object_new_object();

	json_put_text(document, "cluster", export->site->cluster);
	json_put_text(document, "file", path);

	struct json_object *list = json_put_array(document, "associations");

	for (const struct export_entry *entry = export->entries;
	     entry < export->entries + export->entry_count; entry++) {
		struct json_object *item = json_put_object(list, NULL);

		json_put_text(item, "account", entry->assoc->account);
		json_put_text(item, "parent", entry->assoc->parent);
		json_put_text(item, "user", entry->assoc->user);
		json_put_text(item, "partition", entry->assoc->partition);

		struct json_object *values = json_put_object(item, "values");

		for (size_t i = 0; i < entry->value_count; i++)
			json_put_text(values, entry->values[i].key, entry->values[i].text);
	}
	output_json(stdout, document);
}

static enum exit_status save_and_print(const struct invocation *call, struct database *db,
                                       const struct export *export)
{
	const time_t moment = time(NULL);
	const bool dry_run = verb_option(call, "dry-run");
	struct tm now;
	size_t size;
	char *text = format_dump(db, export, localtime_r(&moment, &now), &size);
	char *path = dry_run ? NULL
	                     : save(call->operand_count ? call->operands[0] : ".",
	                            export->site->cluster, &now, text, size);
	const bool ok = path || dry_run;

	if (ok && verb_option(call, "json")) {
		print_json(export, path);
	} else if (ok) {
		fputs(text, stdout);
		fflush(stdout);
		if (path)
			output_line(stderr, "Saved as %s", path);
	}
	free(path);
	free(text);
	return ok ? EXIT_DONE : EXIT_FAILED;
}

static enum exit_status run(const struct invocation *call)
{
	if (call->operand_count && !*call->operands[0])
		return verb_misused(call, "the folder's name is empty");

	const struct local_config *config = context_admin_config();

	if (!config)
		return EXIT_FAILED;

	struct database *db = database_create(config->cluster);
	struct export export;
	struct error err;
	const enum exit_status status = database_export(db, &export, &err)
	                                        ? save_and_print(call, db, &export)
	                                        : verb_failed("%s", err.text);

	export_clear(&export);
	database_destroy(db);
	return status;
}

const struct verb verb_dump = {
	.name = "dump",
	.summary = "Print the account database, and save it in a dated file",
	.operands = "[DIR]",
	.max_operands = 1,
	.options = {OPTION_JSON, {"dry-run", 0, NULL, "print only, and save no file"}},
	.example = "steward dump /var/backups/slurm",
	.run = run,
};
