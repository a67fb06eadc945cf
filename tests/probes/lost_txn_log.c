/* Preloaded into a verb: once it has changed an association, it cannot read the transaction log, as
 * if slurmdbd had been stopped at that moment. */
#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

void *slurmdb_associations_modify(void *connection, void *filter, void *values);
void *slurmdb_txn_get(void *connection, void *filter);

static bool has_written;

void *slurmdb_associations_modify(void *connection, void *filter, void *values)
{
	has_written = true;
	return REAL(slurmdb_associations_modify)(connection, filter, values);
}

void *slurmdb_txn_get(void *connection, void *filter)
{
	errno = has_written ? ECONNRESET : 0;
	return has_written ? NULL : REAL(slurmdb_txn_get)(connection, filter);
}
