/* What a mistyped key was meant to be. */
#include <ctype.h>
#include <sys/param.h>

#include "common/policy/keys.h"

/* What sacctmgr and slurm.conf call the nearest thing. */
static const struct {
	const char *theirs, *ours;
} other_names[] = {
	{"GrpTRES,MaxTRES,MaxTRESPerUser,GrpCPUs,MaxCPUs,MaxCPUsPerUser,Cap", "UserCap"},
	{"MaxJobs", "MaxJobsPerUser"},
	{"MaxSubmit,MaxSubmitJobs", "MaxSubmitJobsPerUser"},
	{"Share,Shares", "Fairshare"},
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

const char *key_suggest(struct span name, enum line_kind kind)
{
	const char *nearest = NULL;
	size_t least = 2 * (name.length / 3 + 1) + 1;

	for (size_t i = 0; i < COUNT_OF(other_names); i++) {
		const char *rest = other_names[i].theirs;

		for (struct span theirs; text_next_item(&rest, &theirs);)
			if (spelling_distance(name, theirs) == 0)
				return other_names[i].ours;
	}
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
