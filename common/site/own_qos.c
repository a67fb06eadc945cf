#include "common/site/own_qos.h"

#include <string.h>

#include "common/base/text.h"

static const char *const dashes[] = {[OWN_QOS_USUAL] = "-", [OWN_QOS_APART] = "--"};

struct label own_qos_spell(enum own_qos_form form, const char *cluster, const char *pool)
{
	struct label name = label_of("steward%s%s%s%s", dashes[form], cluster,
	                             pool ? dashes[form] : "", pool ? pool : "");

	text_lower(name.text);
	return name;
}

const char *own_qos_pool(const char *cluster, const char *qos)
{
	for (enum own_qos_form form = OWN_QOS_USUAL; form <= OWN_QOS_APART; form++) {
		const struct label prefix = own_qos_spell(form, cluster, "");
		const size_t length = strlen(prefix.text);

		if (strcmp(qos, own_qos_spell(form, cluster, NULL).text) == 0)
			return "";
		if (strncmp(qos, prefix.text, length) == 0 && qos[length])
			return qos + length;
	}
	return NULL;
}

struct label own_qos_name(const struct site *site, const char *pool)
{
	const struct label apart = own_qos_spell(OWN_QOS_APART, site->cluster, pool);

	return site_find_qos(site, apart.text) ? apart
	                                       : own_qos_spell(OWN_QOS_USUAL, site->cluster, pool);
}

bool own_qos_is(const struct site *site, const char *qos)
{
	const char *pool = own_qos_pool(site->cluster, qos);

	return pool && strcmp(own_qos_name(site, *pool ? pool : NULL).text, qos) == 0;
}
