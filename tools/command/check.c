/* steward check: is this policy valid? It needs no daemon and, with a file named, no Slurm. */
#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/base/text.h"
#include "common/policy/policy.h"
#include "tools/command/context.h"
#include "tools/command/verb.h"
#include "tools/report/output.h"

static const char empty_note[] =
	"It sets nothing. The agent does not take such a file by itself, "
	"and keeps the last good policy. To drop every rule, leave a comment in it and run "
	"\"steward apply\".";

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

static enum exit_status run(const struct invocation *call)
{
	struct finding finding = {.path = verb_option(call, "file")};
	const bool print = verb_option(call, "print") != NULL;

	if (!finding.path) {
		const struct local_config *config = context_config();

		if (!config)
			return EXIT_FAILED;
		finding.path = config->policy_path;
	}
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
			{"print", 0, NULL, "show the policy normalized"},
			OPTION_JSON,
		},
	.example = "steward check -f new.conf --print",
	.run = run,
};
