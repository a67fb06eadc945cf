/* Reads slurmdbd's jobs, one window of time for each call, from now back into the past. The caller
 * may pause, use the connection for other work, or stop between calls. It must be an operator.
 *
 *	struct job_reader *reader = job_reader_create(db, "c1,c2", since, 10000);
 *	struct job_runs runs;
 *
 *	while (!job_reader_is_done(reader) && job_reader_next(reader, &runs, err))
 *		...
 *	job_reader_destroy(reader);
 */
#ifndef STEWARD_SLURM_JOB_READER_H
#define STEWARD_SLURM_JOB_READER_H

#include "common/site/job_run.h"
#include "tools/slurm/database.h"

struct job_reader;

/* For every run that ended at or after since, or has not ended. Each is handed over once, with its
 * whole times. clusters has commas; NULL stands for all that slurmdbd has. Windows are sized to
 * hold about batch_size runs, each of which takes 1.5 kB while it is read. */
struct job_reader *job_reader_create(struct database *db, const char *clusters, time_t since,
                                     size_t batch_size);
void job_reader_destroy(struct job_reader *reader);

/* One request to slurmdbd. The first gives all runs that have not ended. There may be no runs; they
 * and their strings and sets last until the next call. A call that failed can be repeated. */
bool job_reader_next(struct job_reader *reader, struct job_runs *runs, struct error *err);

bool job_reader_is_done(const struct job_reader *reader);
/* All runs that ended at or after this time have been handed over. */
time_t job_reader_position(const struct job_reader *reader);

#endif
