#include "common/plan/own_qos.h"

#include <stdio.h>
#include <string.h>

#include "common/base/text.h"

static const char *const dashes[] = {[OWN_QOS_USUAL] = "-", [OWN_QOS_APART] = "--"};

struct label own_qos_spell(enum own_qos_form form, const char *cluster, const char *partition)
{
	struct label name;

	snprintf(name.text, sizeof(name.text), "steward%s%s%s%s", dashes[form], cluster,
	         partition ? dashes[form] : "", partition ? partition : "");
	text_lower(name.text);
	return name;
}

const char *own_qos_partition(const char *cluster, const char *qos)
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

struct label own_qos_name(const struct site *site, const char *partition)
{
	const struct label apart = own_qos_spell(OWN_QOS_APART, site->cluster, partition);

	return site_find_qos(site, apart.text)
	               ? apart
	               : own_qos_spell(OWN_QOS_USUAL, site->cluster, partition);
}

bool own_qos_is(const struct site *site, const char *qos)
{
	const char *partition = own_qos_partition(site->cluster, qos);

	return partition &&
	       strcmp(own_qos_name(site, *partition ? partition : NULL).text, qos) == 0;
}

const struct origin *own_qos_cause(const struct view *view, const char *partition)
{
	const struct rules *rules = rules_find(&view->partitions, partition);

	return rules && rules->limit_count ? &rules->limits[0].quantity.origin : NULL;
}
