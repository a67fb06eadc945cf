/* Loads a policy from its files, from text in memory or from its saved form. Each Include pushes a
 * file on a stack, and lines are parsed from the top one. A saved policy has its files in the order
 * in which Include reaches them, so no file is opened for it. */
#include "common/policy/policy.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/file.h"
#include "common/policy/sources.h"
#include "common/policy/values.h"

#define PACKED_NAME "the saved policy"

/* A file on the stack. */
struct frame {
	struct scanner scanner;
	const char *name;
	struct stat identity;
};

struct loader {
	struct sources sources;
	bool opens_files;
	struct names *tried;
	struct stand_in *stand_in; /* or NULL */
	struct faults faults;

	struct frame frames[MAX_INCLUDE_DEPTH + 1];
	size_t depth, sources_used, bytes;
	struct scanned_line line;
	struct draft draft;
};

/* Reports a fault after which nothing more is read. */
static void refuse_all(struct loader *loader, const char *cause)
{
	if (loader->depth)
		fault_add(&loader->faults, loader->frames[loader->depth - 1].name, loader->line.at,
		          "%s", cause);
	else
		fault_add(&loader->faults, loader->sources.items[0].name, 0, "%s", cause);
	loader->faults.stopped = true;
}

static void read_source(struct loader *loader, char *path)
{
	struct source *source = ARRAY_ADD(loader->sources.items, loader->sources.count);
	struct error err;
	const bool is_replaced = loader->stand_in && file_is_same(path, loader->stand_in->path);

	if (is_replaced)
		loader->stand_in->was_read = true;
	source->name = path;
	source->text = file_read(is_replaced ? loader->stand_in->draft : path,
	                         MAX_POLICY_BYTES - loader->bytes, &source->size, &err);
	source->cause = source->text ? 0 : errno;
	if (loader->tried)
		names_add(loader->tried, path);
}

/* The next line, from the innermost file that has one. */
static enum scan_result next_line(struct loader *loader)
{
	for (; loader->depth && !loader->faults.stopped; loader->depth--) {
		const enum scan_result result =
			scan_line(&loader->frames[loader->depth - 1].scanner, &loader->line);

		if (result != SCAN_END)
			return result;
	}
	return SCAN_END;
}

static bool is_being_read(const struct loader *loader, const struct stat *file)
{
	for (size_t i = 0; i < loader->depth; i++)
		if (loader->frames[i].identity.st_dev == file->st_dev &&
		    loader->frames[i].identity.st_ino == file->st_ino)
			return true;
	return false;
}

static void report_unread(struct loader *loader, const struct source *source)
{
	if (!loader->depth)
		fault_add(&loader->faults, source->name, 0, "%s", strerror(source->cause));
	else
		fault_add(&loader->faults, loader->frames[loader->depth - 1].name, loader->line.at,
		          "cannot include %.800s: %s%s", source->name, strerror(source->cause),
		          strchr(source->name, '*') ? " (Include takes one file, not a pattern)"
		                                    : "");
}

static void push_next_source(struct loader *loader)
{
	const struct source *source = &loader->sources.items[loader->sources_used++];
	const char *bad_encoding =
		source->text ? scan_encoding_fault(source->text, source->size) : NULL;
	struct stat identity = {0};
	struct error cause;

	loader->bytes += source->text ? source->size : 0;
	if (source->cause == EFBIG || loader->bytes > MAX_POLICY_BYTES) {
		refuse_all(loader, "the policy is larger than the limit of 16 MiB in all");
	} else if (!source->text) {
		report_unread(loader, source);
	} else if (loader->opens_files && stat(source->name, &identity) == 0 &&
	           is_being_read(loader, &identity)) {
		error_set(&cause, "Include cycle: %s is already being read", source->name);
		refuse_all(loader, cause.text);
	} else if (loader->depth > MAX_INCLUDE_DEPTH) {
		refuse_all(loader, "Include is nested deeper than the limit of 8");
	} else if (bad_encoding) {
		fault_add(&loader->faults, source->name, 1, "%s", bad_encoding);
	} else {
		loader->frames[loader->depth++] = (struct frame){
			.scanner = {source->text, source->text + source->size, 0},
			.name = arena_strdup(&loader->draft.policy->arena, source->name),
			.identity = identity,
		};
	}
}

static void include_file(struct loader *loader, const char *path)
{
	if (loader->sources_used > MAX_INCLUDES) {
		refuse_all(loader, "more Include lines than the limit of 10000");
		return;
	}
	if (loader->opens_files)
		read_source(loader, file_beside(loader->frames[loader->depth - 1].name, path));
	if (loader->sources_used < loader->sources.count)
		push_next_source(loader);
	else
		refuse_all(loader,
		           "Include cannot be used here: the policy is not read from a file");
}

static void parse_line(struct loader *loader, const char *file)
{
	const bool clean = scan_check(&loader->line, file, &loader->faults);
	char *path = scan_include(&loader->line);

	if (path && *path)
		include_file(loader, path);
	else if (path)
		fault_add(&loader->faults, file, loader->line.at,
		          "Include needs the name of a file");
	else if (clean)
		draft_line(&loader->draft, file, &loader->line);
	free(path);
}

static void parse(struct loader *loader)
{
	push_next_source(loader);
	for (enum scan_result result; (result = next_line(loader)) != SCAN_END;) {
		const struct frame *frame = &loader->frames[loader->depth - 1];

		if (result == SCAN_LINE)
			parse_line(loader, frame->name);
		else if (result == SCAN_TOO_LONG)
			refuse_all(loader, "the line is longer than the limit of 64 KiB");
		else
			fault_add(&loader->faults, frame->name, frame->scanner.lines_read,
			          "the last line ends in \\, so the file seems to be cut short");
	}
	if (loader->sources_used < loader->sources.count)
		refuse_all(loader, "the saved policy has files that no Include names");
}

static struct loader *loader_create(struct names *errors)
{
	struct loader *loader = must_alloc(1, sizeof(*loader));

	loader->faults.lines = errors;
	loader->draft.faults = &loader->faults;
	return loader;
}

/* Makes a policy of the loader's sources, and frees the loader. */
static struct policy *loader_finish(struct loader *loader)
{
	struct policy *policy = must_alloc(1, sizeof(*policy));

	policy->cluster_ids.ignore_case = true;
	loader->draft.policy = policy;

	if (!loader->faults.stopped)
		parse(loader);
	if (!loader->faults.stopped) {
		lines_sort(policy);
		conflicts_find(policy, &loader->faults);
		cycles_find(policy, &loader->faults);
		pool_faults_find(policy, &loader->faults);
	}
	if (loader->faults.count) {
		policy_destroy(policy);
		policy = NULL;
	} else {
		policy->packed = sources_pack(&loader->sources, &policy->packed_size);
	}
	sources_clear(&loader->sources);
	free(loader->draft.pairs);
	free(loader);
	return policy;
}

struct policy *policy_load(const char *path, struct names *errors, struct names *files)
{
	return policy_load_with(path, NULL, errors, files);
}

struct policy *policy_load_with(const char *path, struct stand_in *stand_in, struct names *errors,
                                struct names *files)
{
	struct loader *loader = loader_create(errors);

	loader->stand_in = stand_in;
	loader->opens_files = true;
	loader->tried = files;
	read_source(loader, must_strdup(path));
	return loader_finish(loader);
}

struct policy *policy_parse(const char *name, const char *text, size_t size, struct names *errors)
{
	struct loader *loader = loader_create(errors);

	/* One byte past the limit is enough to have it refused. */
	sources_add(&loader->sources, span_of(name),
	            (struct span){size ? text : "",
	                          size > MAX_POLICY_BYTES ? MAX_POLICY_BYTES + 1 : size});
	return loader_finish(loader);
}

struct policy *policy_unpack(const char *packed, size_t size, struct names *errors)
{
	struct loader *loader = loader_create(errors);
	struct error err;

	if (!sources_unpack(&loader->sources, packed, size, &err)) {
		fault_add(&loader->faults, PACKED_NAME, 0, "%s", err.text);
		loader->faults.stopped = true;
	}
	return loader_finish(loader);
}

void policy_destroy(struct policy *policy)
{
	if (!policy)
		return;
	arena_clear(&policy->arena);
	map_clear(&policy->cluster_ids, NULL);
	free(policy->lines);
	free(policy->sorted);
	free(policy->packed);
	free(policy);
}

size_t policy_line_count(const struct policy *policy)
{
	return policy->line_count;
}

const char *policy_packed(const struct policy *policy, size_t *size)
{
	*size = policy->packed_size;
	return policy->packed;
}
