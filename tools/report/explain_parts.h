/* The parts of an explanation. Each adds to one JSON report, from which the text is printed too, so
 * the two forms cannot disagree. */
#ifndef STEWARD_EXPLAIN_PARTS_H
#define STEWARD_EXPLAIN_PARTS_H

#include "common/caps/totals.h"
#include "common/site/usage.h"
#include "common/site/viewer.h"
#include "common/snapshot/snapshot.h"
#include "common/state/store.h"
#include "common/waiting/limit_wording.h"
#include "tools/report/explain.h"
#include "tools/report/limit_entry.h"
#include "tools/slurm/jobs.h"

/* The user whom it is about. */
struct subject {
	const struct explain_request *request;
	const struct viewer *viewer; /* who asks */
	const char *name;
	uid_t uid;
	struct site *site; /* from slurmctld: at least this uid's associations, with their use */
	const struct snapshot *snap;
	struct limit_sources *sources;
	struct store *owned; /* the record of ownership; empty if it cannot be read */
	struct jobs jobs;    /* all of theirs */
	struct json_object *report;
};

/* "partitions": the account that a job gets on each, and why the others lose. */
bool explain_accounts(const struct subject *subject, struct error *err);

/* "access": which are blocked, have lapsed or are being removed, and why. */
void explain_access(const struct subject *subject);

/* "associations" and "qos": limits, use and the line behind each. job may be NULL. Call it after
 * explain_totals: it also drops the pools that do not bear on the question. */
void explain_limits(const struct subject *subject, const struct job *job);

/* Whether a value that differs from the policy's was set by hand, and is not just on its way. */
static inline bool explain_is_applied(const struct subject *subject)
{
	return subject->request->progress == POLICY_APPLIED &&
	       subject->request->view->settings.mode == MODE_ENFORCE;
}

/* "totals", "pools" and "cap_qos": limits and use over all of the user's associations, the same in
 * each pool that they can use, and their exception QOS. */
void explain_totals(const struct subject *subject);

/* "job": why it waits. */
void explain_job(const struct subject *subject, const struct job *job);

/* A sentence under "notes". */
void explain_note(const struct subject *subject, const char *format, ...) PRINTF_LIKE(2);

void explain_print(struct json_object *report, FILE *out);

#endif
