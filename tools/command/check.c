/* steward check: is this policy valid? It needs no daemon and, with a file named, no Slurm. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/base/text.h"
#include "common/policy/policy.h"
#include "tools/command/context.h"
#include "tools/command/verb.h"
#include "tools/report/output.h"

static const char empty_note[] =
	"It sets nothing. The agent does not take such a file by itself, "
	"and keeps the last good policy. To drop every rule, leave a comment in it and run "
	"\"steward apply\". That closes the associations that GroupName lines gave.";

struct finding {
	const char *path;
	struct policy *policy;
	struct names errors, files;
};

static void put_normalized(struct json_object *document, const struct policy *policy)
{
	struct json_object *array = json_put_array(document, "policy");
	char *text = NULL, *rest = NULL;
	size_t size = 0;
	FILE *out = must_have(open_memstream(&text, &size));

	policy_print(policy, out);
	fclose(out);
	for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
		json_put_text(array, NULL, line);
	free(text);
}

static void report_json(const struct finding *finding, bool print)
{
	struct json_object *document = must_have(json_object_new_object());
	const size_t lines = finding->policy ? policy_line_count(finding->policy) : UINT64_MAX;

	json_put_text(document, "file", finding->path);
	json_put_bool(document, "valid", finding->policy != NULL);
	json_put_number(document, "lines", lines);
	json_put_lines(document, "files", &finding->files);
	json_put_lines(document, "errors", &finding->errors);
	json_put_text(document, "note", lines == 0 ? empty_note : NULL);
	if (print && finding->policy)
		put_normalized(document, finding->policy);
	output_json(stdout, document);
}

static void report_text(const struct finding *finding, bool print)
{
	for (size_t i = 0; i < finding->errors.count; i++)
		output_line(stderr, "%s", finding->errors.items[i]);
	if (!finding->policy)
		return;

	const size_t lines = policy_line_count(finding->policy), files = finding->files.count;

	if (!lines)
		output_line(print ? stderr : stdout, "%s is valid. %s", finding->path, empty_note);
	else if (print)
		policy_print(finding->policy, stdout);
	else
		output_line(stdout, "%s is valid: %zu line%s in %zu file%s.", finding->path, lines,
		            text_plural(lines), files, text_plural(files));
}

/* The steward.conf in the folder of path or the nearest above it, or NULL. The caller frees it. */
static char *find_main_file(const char *path)
{
	for (size_t end = strlen(path); end--;) {
		if (path[end] != '/' && end)
			continue;

		char *candidate =
			must_format("%.*ssteward.conf", (int)end + (path[end] == '/'), path);

		if (access(candidate, F_OK) == 0)
			return candidate;
		free(candidate);
	}
	return NULL;
}

/* Loads the whole policy as it would be with the new file copied to path. If no Include names that
 * path yet, the file is checked by itself. */
static void load_as_installed(struct finding *finding, const char *path)
{
	const char *slash = strrchr(path, '/');
	struct stand_in stand_in = {finding->path, path, false};
	char *main_file =
		strcmp(slash ? slash + 1 : path, "steward.conf") == 0 ? NULL : find_main_file(path);

	finding->path = path;
	if (main_file)
		finding->policy =
			policy_load_with(main_file, &stand_in, &finding->errors, &finding->files);
	free(main_file);
	if (stand_in.was_read)
		return;
	policy_destroy(finding->policy);
	names_clear(&finding->errors);
	names_clear(&finding->files);
	finding->policy = policy_load_with(path, &stand_in, &finding->errors, &finding->files);
}

static enum exit_status run(const struct invocation *call)
{
	struct finding finding = {.path = verb_option(call, "file")};
	const bool print = verb_option(call, "print") != NULL;
	const char *as = verb_option(call, "as");

	if (as && !finding.path)
		return verb_misused(call, "--as needs the new file: give -f FILE");
	if (as && access(finding.path, R_OK) != 0)
		return verb_failed("cannot read %s: %s", finding.path, strerror(errno));
	if (!finding.path) {
		const struct local_config *config = context_config();

		if (!config)
			return EXIT_FAILED;
		finding.path = config->policy_path;
	}
	if (as)
		load_as_installed(&finding, as);
	else
		finding.policy = policy_load(finding.path, &finding.errors, &finding.files);
	if (verb_option(call, "json"))
		report_json(&finding, print);
	else
		report_text(&finding, print);

	const enum exit_status status = finding.policy ? EXIT_DONE : EXIT_FAILED;

	policy_destroy(finding.policy);
	names_clear(&finding.errors);
	names_clear(&finding.files);
	return status;
}

const struct verb verb_check = {
	.name = "check",
	.summary = "Validate a policy, without a cluster",
	.options =
		{
			{"file", 'f', "FILE", "check this file, not the installed steward.conf"},
			{"as", 0, "PATH", "as if that file were installed at this path"},
			{"print", 0, NULL, "show the policy normalized"},
			OPTION_JSON,
		},
	.example = "steward check -f new.conf --print",
	.run = run,
};
