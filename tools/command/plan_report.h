/* A plan, for people and for programs. The plan and apply verbs share it. */
#ifndef STEWARD_PLAN_REPORT_H
#define STEWARD_PLAN_REPORT_H

#include "common/plan/plan.h"
#include "common/waiting/plan_effects.h"
#include "tools/command/context.h"
#include "tools/command/verb.h"
#include "tools/report/access_report.h"
#include "tools/write/reconcile.h"

/* Changes that are alike and have one cause. */
struct change_group {
	const struct change *const *items;
	size_t count;
};

struct change_groups {
	const struct change **sorted;
	struct change_group *items;
	size_t count;
};

struct plan_report {
	const struct view *view;
	struct plan *plan;
	struct change_groups changes, kept, adopted, unmentioned;
	struct changes by_hand;     /* the changes that unmentioned points to */
	struct standings standings; /* once the plan is carried out */
	struct names access_notes;  /* on endings, new group lines and adopted grants */
	struct names exceptions;    /* whose jobs will change their QOS */
	struct names warnings;
	struct names conf_lines; /* advice on QOS for slurm.conf; holds once the QOS exist */
	struct affected_jobs stranded, released;
	bool adds_qos;
	bool is_out_of_step; /* slurmctld, with slurmdbd; a warning says where */
};

struct plan_request {
	struct reconcile_options options;
	bool json, detailed_exitcode;
	bool all;      /* no list is cut short */
	bool compares; /* the two daemons, if there is no change */
};

/* Prints its own error. */
bool plan_report_create(struct plan_report *report, const struct admin_context *context,
                        const struct plan_request *request);
void plan_report_clear(struct plan_report *report);

/* plan_print.c. Errors come last, on stderr. */
void plan_print(const struct plan_report *report, bool all);
void plan_print_notes(const char *heading, const struct names *notes);
/* plan_json.c */
struct json_object *plan_json(const struct plan_report *report);

/* plan.c */
#define OPTIONS_TO_NARROW                                                                          \
	{"account", 'A', "LIST", "adopt only in these accounts and below"},                        \
		{"user", 'u', "LIST", "adopt only these users' values"},                           \
	{                                                                                          \
		"key", 'k', "LIST", "adopt only these keys"                                        \
	}
struct plan_request plan_request_of(const struct invocation *call);
/* EXIT_DONE, or it has printed why the options make no sense. */
enum exit_status plan_request_check(const struct invocation *call);
/* Plans and prints. */
enum exit_status plan_show(const struct admin_context *context, const struct plan_request *request);

#endif
