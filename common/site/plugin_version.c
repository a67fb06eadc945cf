#include "common/site/plugin_version.h"

#include <link.h>
#include <string.h>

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

bool plugin_version_read(const void *bytes, size_t size, uint32_t *version)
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
