/* set_cap CPUS ID...: gives users' associations that cap over one connection, in calls of the
 * agent's size. It reads, records and confirms nothing, so its time is slurmdbd's alone. */
#include <stdio.h>
#include <stdlib.h>

#include "tools/slurm/database.h"
#include "tools/slurm/local.h"
#include "tools/write/reconcile_batch.h"

static bool set_cap(const char *cluster, uint64_t cpus, char *const *ids, struct error *err)
{
	const struct setting cap = {
		.field = FIELD_GRP_TRES, .tres_id = TRES_ID_CPU, .number = cpus};
	struct database *db = database_create(cluster);
	bool ok = true;

	while (ok && *ids) {
		struct site_assoc rows[CALL_ROWS];
		const struct site_assoc *batch[CALL_ROWS];
		size_t count = 0;

		for (; count < CALL_ROWS && *ids; count++, ids++) {
			rows[count] = (struct site_assoc){.id = (uint32_t)strtoul(*ids, NULL, 10),
			                                  .user = "any"};
			batch[count] = &rows[count];
		}
		ok = database_modify_assocs(db, batch, count, &cap, 1, err);
	}
	database_destroy(db);
	return ok;
}

int main(int argc, char **argv)
{
	struct error err = {"usage: set_cap CPUS ID..."};
	const struct local_config *config = argc > 2 ? local_start(NULL, &err) : NULL;

	if (config && set_cap(config->cluster, strtoull(argv[1], NULL, 10), &argv[2], &err))
		return EXIT_SUCCESS;
	fprintf(stderr, "%s\n", err.text);
	return EXIT_FAILURE;
}
