#include "common/limits/limit_kind.h"

#include <string.h>
#include <strings.h>

#include "common/base/text.h"

/* clang-format off */
const struct limit_kind limit_kinds[] = {
	{"QOSGrpJobs",             FIELD_GRP_JOBS,                      SCOPE_QOS,         COUNTS_RUNNING_JOBS},
	{"QOSGrpWall",             FIELD_GRP_WALL,                      SCOPE_QOS,         COUNTS_SPENT_WALL},
	{"MaxJobsPerAccount",      FIELD_MAX_JOBS_PER_ACCOUNT,          SCOPE_QOS_ACCOUNT, COUNTS_RUNNING_JOBS},
	{"QOSMaxJobsPerUser",      FIELD_MAX_JOBS_PER_USER,             SCOPE_QOS_USER,    COUNTS_RUNNING_JOBS},
	{"QOSMaxWallDurationPerJob", FIELD_MAX_WALL,                    SCOPE_QOS,         COUNTS_JOB_TIME},
	{"AssocGrpJobs",           FIELD_GRP_JOBS,                      SCOPE_ANY_ASSOC,   COUNTS_RUNNING_JOBS},
	{"AssocGrpWall",           FIELD_GRP_WALL,                      SCOPE_ANY_ASSOC,   COUNTS_SPENT_WALL},
	{"AssocMaxJobs",           FIELD_MAX_JOBS,                      SCOPE_OWN_ASSOC,   COUNTS_RUNNING_JOBS},
	{"AssocMaxWallDurationPerJob", FIELD_MAX_WALL,                  SCOPE_OWN_ASSOC,   COUNTS_JOB_TIME},
	{"QOSGrp%tMinutes",        FIELD_GRP_TRES_MINS,                 SCOPE_QOS,         COUNTS_SPENT_MINUTES},
	{"QOSGrp%t",               FIELD_GRP_TRES,                      SCOPE_QOS,         COUNTS_TRES},
	{"QOSGrp%tRunMinutes",     FIELD_GRP_TRES_RUN_MINS,             SCOPE_QOS,         COUNTS_BOOKED_MINUTES},
	{"QOSMax%tMinutesPerJob",  FIELD_MAX_TRES_MINS_PER_JOB,         SCOPE_QOS,         COUNTS_JOB_MINUTES},
	{"QOSMax%tPerJob",         FIELD_MAX_TRES_PER_JOB,              SCOPE_QOS,         COUNTS_JOB_TRES},
	{"QOSMax%tPerNode",        FIELD_MAX_TRES_PER_NODE,             SCOPE_QOS,         COUNTS_JOB_TRES_PER_NODE},
	{"QOSMin%t",               FIELD_MIN_TRES_PER_JOB,              SCOPE_QOS,         COUNTS_JOB_LEAST_TRES},
	{"Max%tPerAccount",        FIELD_MAX_TRES_PER_ACCOUNT,          SCOPE_QOS_ACCOUNT, COUNTS_TRES},
	{"QOSMax%tPerUser",        FIELD_MAX_TRES_PER_USER,             SCOPE_QOS_USER,    COUNTS_TRES},
	{"Max%tRunMinsPerAccount", FIELD_MAX_TRES_RUN_MINS_PER_ACCOUNT, SCOPE_QOS_ACCOUNT, COUNTS_BOOKED_MINUTES},
	{"Max%tRunMinsPerUser",    FIELD_MAX_TRES_RUN_MINS_PER_USER,    SCOPE_QOS_USER,    COUNTS_BOOKED_MINUTES},
	{"AssocGrp%tMinutes",      FIELD_GRP_TRES_MINS,                 SCOPE_ANY_ASSOC,   COUNTS_SPENT_MINUTES},
	{"AssocGrp%t",             FIELD_GRP_TRES,                      SCOPE_ANY_ASSOC,   COUNTS_TRES},
	{"AssocGrp%tRunMinutes",   FIELD_GRP_TRES_RUN_MINS,             SCOPE_ANY_ASSOC,   COUNTS_BOOKED_MINUTES},
	{"AssocMax%tMinutesPerJob", FIELD_MAX_TRES_MINS_PER_JOB,         SCOPE_OWN_ASSOC,   COUNTS_JOB_MINUTES},
	{"AssocMax%tPerJob",       FIELD_MAX_TRES_PER_JOB,              SCOPE_OWN_ASSOC,   COUNTS_JOB_TRES},
	{"AssocMax%tPerNode",      FIELD_MAX_TRES_PER_NODE,             SCOPE_OWN_ASSOC,   COUNTS_JOB_TRES_PER_NODE},
	{"QOSGrpSubmitJobs",       FIELD_GRP_SUBMIT_JOBS,               SCOPE_QOS,         COUNTS_SUBMITTED_JOBS},
	{"MaxSubmitJobsPerAccount", FIELD_MAX_SUBMIT_JOBS_PER_ACCOUNT,  SCOPE_QOS_ACCOUNT, COUNTS_SUBMITTED_JOBS},
	{"QOSMaxSubmitJobPerUser", FIELD_MAX_SUBMIT_JOBS_PER_USER,      SCOPE_QOS_USER,    COUNTS_SUBMITTED_JOBS},
	{"AssocGrpSubmitJobs",     FIELD_GRP_SUBMIT_JOBS,               SCOPE_ANY_ASSOC,   COUNTS_SUBMITTED_JOBS},
	{"AssocMaxSubmitJob",      FIELD_MAX_SUBMIT_JOBS,               SCOPE_OWN_ASSOC,   COUNTS_SUBMITTED_JOBS},
	{0},
};
/* clang-format on */

/* Each is the type of a TRES, as in gres/gpu, but for the last two. */
static const char *const tres_words[] = {"cpu",  "mem",     "energy", "node",   "billing",
                                         "gres", "license", "bb",     "memory", "unknown"};
enum { TYPE_WORDS = COUNT_OF(tres_words) - 2 };

static bool is_spelled(const struct limit_kind *kind, const char *word, const char *reason)
{
	char stem[64];

	if (!text_expand(stem, sizeof(stem), span_of(kind->reason), 't', word) ||
	    strncasecmp(reason, stem, strlen(stem)) != 0)
		return false;
	reason += strlen(stem);
	return !*reason || strcmp(reason, "Limit") == 0 || strcmp(reason, "NotSatisfied") == 0;
}

const struct limit_kind *limit_kind_of_reason(const char *reason)
{
	const bool may_be_one =
		reason && (strncmp(reason, "Assoc", strlen("Assoc")) == 0 ||
	                   strncmp(reason, "QOS", strlen("QOS")) == 0 || strstr(reason, "Max"));

	for (const struct limit_kind *kind = limit_kinds; may_be_one && kind->reason; kind++)
		for (size_t i = 0; i < (field_is_tres(kind->field) ? COUNT_OF(tres_words) : 1); i++)
			if (is_spelled(kind, tres_words[i], reason))
				return kind;
	return NULL;
}

bool limit_kind_gives(const struct limit_kind *kind, const struct tres_kind *tres,
                      const char *reason)
{
	if (!tres)
		return is_spelled(kind, "", reason);

	const struct span type = {tres->name, strcspn(tres->name, "/")};

	for (size_t i = 0; i < TYPE_WORDS; i++)
		if (span_matches(type, tres_words[i]))
			return is_spelled(kind, tres_words[i], reason) ||
			       (tres->id == TRES_ID_MEM && is_spelled(kind, "memory", reason));
	return is_spelled(kind, "unknown", reason);
}
