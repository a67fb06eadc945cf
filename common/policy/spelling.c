/* What a mistyped key was meant to be. */
#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "common/policy/keys.h"

/* What sacctmgr, slurm.conf and other kinds of line call the same thing. The first that fits the
 * line is taken. */
static const struct {
	const char *theirs, *ours;
} other_names[] = {
	{"MaxTRESPerUser,MaxTRESPU,Cap", "UserCap"},
	{"UserCap,MaxTRESPU", "MaxTRESPerUser"},
	{"MaxCPUsPerUser,MaxCPUsPU", "UserCap=cpu=N"},
	{"MaxCPUsPerUser,MaxCPUsPU", "MaxTRESPerUser=cpu=N"},
	{"MaxNodesPerUser,MaxNodesPU", "UserCap=node=N"},
	{"MaxNodesPerUser,MaxNodesPU", "MaxTRESPerUser=node=N"},
	{"MaxTRESPerAccount,MaxTRESPA", "AccountCap"},
	{"AccountCap,MaxTRESPA", "MaxTRESPerAccount"},
	{"GrpCPUs", "GrpTRES=cpu=N"},
	{"GrpMem,GrpMemory", "GrpTRES=mem=N"},
	{"GrpNodes", "GrpTRES=node=N"},
	{"GrpCPUMins", "GrpTRESMins=cpu=N"},
	{"GrpCPURunMins", "GrpTRESRunMins=cpu=N"},
	{"GrpSubmit", "GrpSubmitJobs"},
	{"MaxTRES,MaxTRESPJ", "MaxTRESPerJob"},
	{"MaxCPUs,MaxCPUsPerJob", "MaxTRESPerJob=cpu=N"},
	{"MaxNodes,MaxNodesPerJob", "MaxTRESPerJob=node=N"},
	{"MaxTRESPN", "MaxTRESPerNode"},
	{"MaxTRESMins,MaxTRESMinsPJ", "MaxTRESMinsPerJob"},
	{"MaxCPUMins,MaxCPUMinsPerJob", "MaxTRESMinsPerJob=cpu=N"},
	{"MinTRES", "MinTRESPerJob"},
	{"MinCPUs,MinCPUsPerJob", "MinTRESPerJob=cpu=N"},
	{"MaxWallDurationPerJob,MaxWallDuration,MaxWallPJ,MaxTime", "MaxWall"},
	{"MaxJobs,MaxJobsPU", "MaxJobsPerUser"},
	{"MaxSubmit,MaxSubmitJobs,MaxSubmitPU,MaxSubmitJobsPU", "MaxSubmitJobsPerUser"},
	{"MaxJobsAccrue,MaxJobsAccruePU", "MaxJobsAccruePerUser"},
	{"MaxTRESRunMins,MaxTRESRunMinsPU", "MaxTRESRunMinsPerUser"},
	{"MaxJobsPA", "MaxJobsPerAccount"},
	{"MaxSubmitPA,MaxSubmitJobsPA", "MaxSubmitJobsPerAccount"},
	{"MaxJobsAccruePA", "MaxJobsAccruePerAccount"},
	{"MaxTRESRunMinsPA,MaxTRESRunMinsPerAcct", "MaxTRESRunMinsPerAccount"},
	{"MinPrioThresh", "MinPrioThreshold"},
	{"UsageThres", "UsageThreshold"},
	{"Share,Shares", "Fairshare"},
	{"Share,Shares,Fairshare", "UserFairshare"},
	{"Coordinator,Coord", "Coordinators"},
	{"QOSLevel", "QOS"},
	{"DefQOS", "DefaultQOS"},
	{"Partitions", "Partition"},
	{"User", "UserName"},
	{"Group", "GroupName"},
	{"Investment", "InvestmentName"},
	{"Start,StartTime,Since", "From"},
	{"End,EndTime,Expires,To", "Until"},
};

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

size_t spelling_distance(struct span typed, struct span word)
{
	enum { LONGEST = 40 };
	const char *a = typed.start, *b = word.start;
	size_t cost[LONGEST + 1][LONGEST + 1];

	if (typed.length > LONGEST || word.length > LONGEST)
		return LONGEST;
	for (size_t i = 0; i <= LONGEST; i++)
		cost[i][0] = cost[0][i] = i;
	for (size_t i = 1; i <= typed.length; i++) {
		for (size_t j = 1; j <= word.length; j++) {
			const size_t added_or_dropped = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
			const size_t replaced =
				cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);

			cost[i][j] = MIN(added_or_dropped, replaced);
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
		}
	}
	return cost[typed.length][word.length];
}

static const char *other_name(struct span name, enum line_kind kind, bool must_fit)
{
	for (size_t i = 0; i < COUNT_OF(other_names); i++) {
		const char *rest = other_names[i].theirs, *ours = other_names[i].ours;

		for (struct span theirs; text_next_item(&rest, &theirs);)
			if (spelling_distance(name, theirs) == 0 &&
			    (!must_fit ||
			     key_fits(key_find((struct span){ours, strcspn(ours, "=")}, kind),
			              kind)))
				return ours;
	}
	return NULL;
}

const char *key_equivalent(struct span name, enum line_kind kind)
{
	return other_name(name, kind, true);
}

const char *key_suggest(struct span name, enum line_kind kind)
{
	const char *fitting = key_equivalent(name, kind);
	const char *nearest = fitting ? fitting : other_name(name, kind, false);
	size_t least = 2 * (name.length / 3 + 1) + 1;

	if (nearest)
		return nearest;
	for (const struct key *key = policy_keys; key < policy_keys + policy_key_count; key++) {
		/* Of two that are as near, the one that this line can take. */
		const size_t score =
			2 * spelling_distance(name, span_of(key->name)) + !key_fits(key, kind);

		if (key->lines && score < least) {
			least = score;
			nearest = key->name;
		}
	}
	return nearest;
}
