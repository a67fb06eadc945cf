#include "common/plan/own_qos.h"

#include <string.h>

#include "common/base/text.h"

struct label own_qos_name(const char *cluster, const char *partition)
{
	struct label name;

	snprintf(name.text, sizeof(name.text), "steward-%s%s%s", cluster, partition ? "-" : "",
	         partition ? partition : "");
	text_lower(name.text);
	return name;
}

bool own_qos_is(const char *cluster, const char *qos)
{
	const struct label prefix = own_qos_name(cluster, NULL);
	const size_t length = strlen(prefix.text);

	return strncmp(qos, prefix.text, length) == 0 && (!qos[length] || qos[length] == '-');
}

const struct origin *own_qos_cause(const struct view *view, const char *partition)
{
	const struct rules *rules = rules_find(&view->partitions, partition);

	if (rules && rules->grp_jobs.kind != QUANTITY_UNSET)
		return &rules->grp_jobs.origin;
	if (rules && rules->grp_submit_jobs.kind != QUANTITY_UNSET)
		return &rules->grp_submit_jobs.origin;
	return NULL;
}
