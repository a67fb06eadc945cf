#include "tools/launcher/plugin_dir.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/base/text.h"
#include "common/site/plugin_version.h"
#include "tools/launcher/release.h"

enum { LARGEST_PLUGIN = 256 << 20 };

char *plugin_dir_find(const char *plugin_dir, const char *name)
{
	for (const char *rest = plugin_dir; rest && *rest;) {
		const size_t length = strcspn(rest, ":");
		char *path = must_format("%.*s/%s", (int)length, rest, name);

		if (access(path, F_OK) == 0)
			return path;
		free(path);
		rest += length + (rest[length] == ':');
	}
	return NULL;
}

static bool read_version(const char *path, uint32_t *version, struct error *err)
{
	size_t size;
	char *bytes = file_read(path, LARGEST_PLUGIN, &size, err);
	const bool ok = bytes && (plugin_version_read(bytes, size, version) ||
	                          error_set(err, "%s is not a Slurm plugin, or is damaged", path));

	free(bytes);
	return ok;
}

/* Slurm loads only plugins of exactly its own version, so those that came with it tell which is
 * installed, whatever is running and wherever the programs lie. */
bool plugin_dir_release(const char *plugin_dir, uint32_t *version)
{
	static const char *const its_own[] = {"sched_builtin.so", "sched_backfill.so",
	                                      "accounting_storage_slurmdbd.so"};
	struct error unread;
	bool known = false;

	for (size_t i = 0; !known && i < COUNT_OF(its_own); i++) {
		char *path = plugin_dir_find(plugin_dir, its_own[i]);

		known = path && read_version(path, version, &unread);
		free(path);
	}
	return known;
}

/* NAME_impl.so for NAME.so, in the folder where a link leads. */
static char *implementation_of(const char *loader)
{
	char *real = realpath(loader, NULL);
	const char *path = real ? real : loader, *suffix = strrchr(path, '.');
	char *result = must_format("%.*s_impl.so",
	                           suffix ? (int)(suffix - path) : (int)strlen(path), path);

	free(real);
	return result;
}

enum plugin_fitness plugin_dir_judge(const char *loader, uint32_t installed, struct error *why,
                                     const char **cure)
{
	uint32_t built_for;

	*cure = "Install steward again";
	if (!read_version(loader, &built_for, why))
		return PLUGIN_UNLOADABLE;

	char *implementation = implementation_of(loader);
	const bool known = !release_is_same(built_for, installed) ||
	                   read_version(implementation, &built_for, why);

	free(implementation);
	if (!known)
		return PLUGIN_IS_OFF;
	if (release_is_same(built_for, installed))
		return PLUGIN_WORKS;
	*cure = "Rebuild and install steward";
	error_set(why, "%s was built for Slurm %s, but %s is installed", loader,
	          release_text(built_for).text, release_text(installed).text);
	return PLUGIN_IS_OFF;
}
