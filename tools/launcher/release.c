#include "tools/launcher/release.h"

#include <link.h>
#include <slurm/slurm_version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/base/text.h"

struct release_text release_text(uint32_t version)
{
	struct release_text result;

	snprintf(result.text, sizeof(result.text), "%u.%02u", SLURM_VERSION_MAJOR(version),
	         SLURM_VERSION_MINOR(version));
	return result;
}

bool release_is_same(uint32_t one, uint32_t other)
{
	return one >> 8 == other >> 8;
}

uint32_t release_built_for(void)
{
	return SLURM_VERSION_NUMBER;
}

void release_print(void)
{
	printf(PACKAGE_STRING " for Slurm %s\n", release_text(release_built_for()).text);
}

struct image {
	const char *bytes;
	size_t size;
	ElfW(Ehdr) header;
};

/* Every read goes through here, since every offset comes from the file. */
static bool read_at(const struct image *image, uint64_t offset, void *item, size_t size)
{
	if (offset > image->size || size > image->size - offset)
		return false;
	memcpy(item, image->bytes + offset, size);
	return true;
}

static bool read_section(const struct image *image, size_t index, ElfW(Shdr) * section)
{
	return index < image->header.e_shnum &&
	       read_at(image, image->header.e_shoff + index * sizeof(*section), section,
	               sizeof(*section));
}

static bool find_symbol(const struct image *image, const ElfW(Shdr) * table, ElfW(Sym) * symbol)
{
	static const char wanted[] = "plugin_version";
	char name[sizeof(wanted)];
	ElfW(Shdr) names;

	if (!read_section(image, table->sh_link, &names))
		return false;
	for (uint64_t at = 0; at < table->sh_size; at += sizeof(*symbol)) {
		if (!read_at(image, table->sh_offset + at, symbol, sizeof(*symbol)))
			return false;
		if (symbol->st_shndx != SHN_UNDEF &&
		    read_at(image, names.sh_offset + symbol->st_name, name, sizeof(name)) &&
		    memcmp(name, wanted, sizeof(wanted)) == 0)
			return true;
	}
	return false;
}

/* Finds the value of the symbol plugin_version in an ELF file. dlopen would run its code. */
static bool plugin_version_read(const void *bytes, size_t size, uint32_t *version)
{
	struct image image = {.bytes = bytes, .size = size};
	ElfW(Shdr) section;
	ElfW(Sym) symbol;

	if (!read_at(&image, 0, &image.header, sizeof(image.header)) ||
	    memcmp(image.header.e_ident, ELFMAG, SELFMAG) != 0 ||
	    image.header.e_shentsize != sizeof(section))
		return false;
	for (size_t i = 0; read_section(&image, i, &section); i++)
		if (section.sh_type == SHT_DYNSYM)
			return find_symbol(&image, &section, &symbol) &&
			       read_section(&image, symbol.st_shndx, &section) &&
			       section.sh_type == SHT_PROGBITS &&
			       read_at(&image,
			               section.sh_offset + symbol.st_value - section.sh_addr,
			               version, sizeof(*version));
	return false;
}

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

/* Slurm's own plugins have exactly its version, so they tell which release is installed, even while
 * an older one is still running. */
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

/* NAME_impl.so for NAME.so. If the loader is a link, it stands beside the target. */
static char *implementation_of(const char *loader)
{
	char *real = realpath(loader, NULL);
	const char *path = real ? real : loader;
	/* steward_early's loader opens the same file as steward's. */
	const char *early = strstr(path, "_early.so"), *suffix = early ? early : strrchr(path, '.');
	char *result = must_format("%.*s_impl.so",
	                           suffix ? (int)(suffix - path) : (int)strlen(path), path);

	free(real);
	return result;
}

enum plugin_fitness plugin_dir_judge(const char *loader, uint32_t installed, struct error *why,
                                     const char **cure)
{
	uint32_t built_for = 0;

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
