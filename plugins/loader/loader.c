#include "plugins/loader/loader.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <slurm/slurm_version.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

uint32_t plugin_version = SLURM_VERSION_NUMBER;

static int note_auth_plugin(struct dl_phdr_info *object, size_t size, void *path)
{
	const char *name = strrchr(object->dlpi_name, '/');

	(void)size;
	if (!name || strncmp(name, "/auth_", strlen("/auth_")) != 0)
		return 0;
	*(const char **)path = object->dlpi_name;
	return 1;
}

static uint32_t version_of(void *plugin)
{
	const uint32_t *version = dlsym(plugin, "plugin_version");

	return version ? *version : 0;
}

/* Slurm has accepted its auth plugin, so that has the program's exact version. 0 if none is loaded.
 */
static uint32_t version_from_auth_plugin(void)
{
	const char *path = NULL;

	dl_iterate_phdr(note_auth_plugin, &path);

	void *plugin = path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
	const uint32_t version = plugin ? version_of(plugin) : 0;

	if (plugin)
		dlclose(plugin);
	return version;
}

/* Some programs, such as sbatch 22.05, load SPANK plugins first. Those need only the major release,
 * and each major release has the next API number. From 23.11 there is one in May and November. */
static uint32_t version_from_api(void)
{
	enum { API_22_05 = 38, API_23_02, API_23_11 };
	long (*api_version)(void) = dlsym(RTLD_DEFAULT, "slurm_api_version");
	const long api = api_version ? api_version() >> 16 : 0, since = api - API_23_11;

	if (api < API_22_05)
		return 0;
	if (api < API_23_11)
		return api == API_22_05 ? SLURM_VERSION_NUM(22, 5, 0) : SLURM_VERSION_NUM(23, 2, 0);
	return (uint32_t)SLURM_VERSION_NUM(23 + (since + 1) / 2, since % 2 ? 5 : 11, 0);
}

__attribute__((constructor)) static void take_host_version(void)
{
	uint32_t version = version_from_auth_plugin();

	if (!version)
		version = version_from_api();
	if (version)
		plugin_version = version;
}

static bool fits_host(uint32_t built_for, char *why, size_t why_size)
{
	if (built_for >> 8 == plugin_version >> 8)
		return true;
	snprintf(why, why_size,
	         "it was built for Slurm %u.%02u, but this is %u.%02u. Rebuild and install steward",
	         SLURM_VERSION_MAJOR(built_for), SLURM_VERSION_MINOR(built_for),
	         SLURM_VERSION_MAJOR(plugin_version), SLURM_VERSION_MINOR(plugin_version));
	return false;
}

/* Beside the file itself, also where PluginDir has only a link to it. */
static void *open_beside_loader(const char *name)
{
	char loader[PATH_MAX], path[PATH_MAX + NAME_MAX + 1];
	Dl_info self;

	if (!dladdr(&plugin_version, &self) || !realpath(self.dli_fname, loader))
		return NULL;
	snprintf(path, sizeof(path), "%.*s/%s", (int)(strrchr(loader, '/') - loader), loader, name);
	return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

void *loader_open(const char *name, char *why, size_t why_size)
{
	if (!fits_host(SLURM_VERSION_NUMBER, why, why_size))
		return NULL;

	void *plugin = open_beside_loader(name);

	if (!plugin) {
		const char *cause = dlerror();

		snprintf(why, why_size, "%s. Install steward again", cause ? cause : name);
		return NULL;
	}
	/* It may be from another build than the loader. */
	if (fits_host(version_of(plugin), why, why_size))
		return plugin;
	dlclose(plugin);
	return NULL;
}
