/* Every key of the policy. Those of limits come from fields.def. Any other is a row here, a member
 * in view.h and an entry in the manual. */
#include "common/policy/keys.h"

#include <string.h>

#include "common/policy/values.h"

enum {
	ON_CLUSTER = 1U << LINE_CLUSTER,
	ON_ACCOUNT = 1U << LINE_ACCOUNT,
	ON_USER = 1U << LINE_USER,
	ON_PARTITION = 1U << LINE_PARTITION,
	ON_GROUP = 1U << LINE_GROUP,
	ON_INVESTMENT = 1U << LINE_INVESTMENT,
	ON_POOL = 1U << LINE_POOL,
	ON_QOS = 1U << LINE_QOS,
	AS_SETTING = 1U << LINE_SETTINGS | ON_CLUSTER,
	FOR_EACH_USER = ON_CLUSTER | ON_ACCOUNT | ON_USER,
	FOR_HANDED_DOWN = FOR_EACH_USER,
	FOR_OWN_ASSOC = ON_CLUSTER | ON_ACCOUNT,
	FOR_EACH_ACCOUNT = FOR_OWN_ASSOC,
	FOR_POOL_ONLY = ON_ACCOUNT | ON_USER, /* with Pool= */
	FOR_POOLS = ON_POOL | ON_PARTITION,
	ON_ANY = (2U << LINE_SETTINGS) - 1,
};

#define AT(where) .place = (where)
#define LIMIT(id) AT(PLACE_LIMIT), .field = FIELD_##id
#define BUDGET_AMOUNTS AT(PLACE_BUDGET), .field = FIELD_GRP_TRES_MINS
#define QUANTITY(field) AT(PLACE_QUANTITY), .offset = offsetof(struct rules, field)
#define TEXT(field) AT(PLACE_TEXT), .offset = offsetof(struct rules, field)
#define SETTING_TEXT(field) AT(PLACE_SETTING_TEXT), .offset = offsetof(struct settings, field)
#define SETTING(field)                                                                             \
	AT(PLACE_SETTING), .offset = offsetof(struct settings, field),                             \
			   .size = sizeof((struct settings){0}.field)

const struct key policy_keys[] = {
	{"ClusterName", ON_CLUSTER, read_names, AT(PLACE_NAME), .words = "DEFAULT",
         .form = FORM_LOWER},
	{"AccountName", ON_ACCOUNT, read_names, AT(PLACE_NAME), .form = FORM_ACCOUNT},
	{"UserName", ON_USER, read_names, AT(PLACE_NAME)},
	{"PartitionName", ON_PARTITION, read_names, AT(PLACE_NAME)},
	{"GroupName", ON_GROUP, read_names, AT(PLACE_NAME), .words = "DEFAULT"},
	{"InvestmentName", ON_INVESTMENT, read_names, AT(PLACE_NAME)},
	{"PoolName", ON_POOL, read_pool_name, AT(PLACE_NAME)},
	{"QOSName", ON_QOS, read_qos_name, AT(PLACE_NAME)},

	{"Cluster", ON_ANY, read_clusters, AT(PLACE_CONDITION)},
	{"From", ON_ANY, read_from, AT(PLACE_CONDITION)},
	{"Until", ON_ANY, read_until, AT(PLACE_CONDITION)},
	{"Partition", ON_USER | ON_GROUP, read_partitions, AT(PLACE_CONDITION)},
	{"Pool", ON_ACCOUNT | ON_USER, read_pool, AT(PLACE_CONDITION)},
	{"Partition", ON_POOL, read_names, TEXT(partitions), .form = FORM_LIST},

	{"Account", ON_GROUP, read_names, AT(PLACE_LINE), .form = FORM_ACCOUNT, .mark = 'g'},
	{"Account", ON_INVESTMENT, read_names, AT(PLACE_LINE), .form = FORM_ACCOUNT},
	{"Amount", ON_INVESTMENT, read_amount, AT(PLACE_LINE)},
	{"Parent", ON_GROUP, read_names, AT(PLACE_LINE), .form = FORM_ACCOUNT},
	{"Parent", ON_ACCOUNT, read_names, TEXT(parent), .form = FORM_ACCOUNT},
	{"Fairshare", ON_ACCOUNT, read_fairshare, QUANTITY(fairshare)},
	{"Description", ON_ACCOUNT, read_text, TEXT(description)},
	{"Organization", ON_ACCOUNT, read_text, TEXT(organization)},
	{"Coordinators", ON_ACCOUNT, read_names, TEXT(coordinators), .words = "none",
         .form = FORM_LIST},

#define NO_KEY(...) "", 0
#define KEY(name, placing, field) name, FOR_##placing | IN_POOLS
#define IN_POOLS(qos) (0 IF_##qos(| FOR_POOLS))
#define FIELD(id, name, type, member, slurm, assoc, qos, key, ...)                                 \
	{key(qos), read_limit, LIMIT(id)},
#include "common/site/fields.def"
#define FIELD(id, name, type, member, slurm, assoc, qos, key, ...)                                 \
	IF_##qos({name, ON_QOS, read_limit, LIMIT(id)}, )
#include "common/site/fields.def"

	{"DefaultQOS", ON_ACCOUNT | ON_USER, read_names, TEXT(default_qos), .form = FORM_LOWER},
	{"DefaultQOS", ON_PARTITION, read_names, TEXT(default_qos), .form = FORM_QOS_LIST},
	{"QOS", ON_ACCOUNT | ON_USER, read_qos_list, TEXT(qos)},
	{"QOS+", ON_ACCOUNT | ON_USER, read_qos_list, TEXT(qos_added)},
	{"QOS-", ON_ACCOUNT | ON_USER, read_qos_list, TEXT(qos_removed)},
	{"Adopt", ON_ACCOUNT | ON_USER, read_switch, QUANTITY(adopt), .words = "no,yes"},
	{"Blocked", ON_ACCOUNT | ON_USER, read_reason, TEXT(blocked), .words = "none"},
	{"DefaultAccount", ON_USER, read_names, AT(PLACE_CHOICES),
         .form = FORM_ACCOUNT | FORM_LIST},
	{"DefaultAccount", ON_PARTITION, read_names, TEXT(default_accounts),
         .form = FORM_ACCOUNT | FORM_LIST, .mark = 'a'},

	{"Budget", ON_ACCOUNT, read_limit, BUDGET_AMOUNTS},
	{"AccountBudget", FOR_EACH_ACCOUNT, read_limit, BUDGET_AMOUNTS},
	{"UserBudget", FOR_EACH_USER, read_limit, BUDGET_AMOUNTS},
	{"PeriodStart", FOR_EACH_USER, read_day, AT(PLACE_BUDGET)},
	{"WhenSpent", FOR_EACH_USER, read_word, AT(PLACE_BUDGET), .words = "stop,demote"},

	{"Mode", AS_SETTING, read_word, SETTING(mode), .words = "enforce,shadow,off"},
	{"MinUid", AS_SETTING, read_number, SETTING(min_uid), .most = UINT32_MAX - 2},
	{"AllowGroups", AS_SETTING, read_names, SETTING_TEXT(allow_groups), .words = "all",
         .form = FORM_LIST},
	{"DenyUsers", AS_SETTING, read_names, SETTING_TEXT(deny_users), .words = "none",
         .form = FORM_LIST},
	{"FallbackAccount", AS_SETTING, read_names, SETTING_TEXT(fallback_account), .words = "none",
         .form = FORM_ACCOUNT},
	{"Contact", AS_SETTING, read_text, SETTING_TEXT(contact)},
	{"EnrollTimeout", AS_SETTING, read_duration, SETTING(enroll_timeout), .least = 1,
         .most = 3600},
	{"Lapsed", AS_SETTING, read_word, SETTING(lapsed), .words = "close,report"},
	{"LapseAfter", AS_SETTING, read_duration, SETTING(lapse_after), .least = 1,
         .most = UINT64_C(365) * 86400},
	{"AccountChoice", AS_SETTING, read_word, SETTING(account_choice),
         .words = "any,unique,listed"},
	{"CapScope", AS_SETTING, read_word, SETTING(cap_scope), .words = "association,user"},
	{"CapQOS", AS_SETTING, read_switch, SETTING(cap_qos), .words = "no,yes"},
	{"Oversize", AS_SETTING, read_word, SETTING(oversize), .words = "reject,pend"},
	{"Notify", AS_SETTING, read_switch, SETTING(notify), .words = "no,yes"},
	{"AmountPerShare", AS_SETTING, read_amount, SETTING(amount_per_share), .least = 1},
	{"Port", AS_SETTING, read_number, SETTING(port), .words = "none", .most = UINT16_MAX},
};
const size_t policy_key_count = COUNT_OF(policy_keys);

_Static_assert(COUNT_OF(policy_keys) <= MAX_POLICY_KEYS, "a draft notes each key that it has seen");

bool key_lists_tres(const struct key *key)
{
	return key->read == read_limit && field_is_tres(key->field);
}

bool key_fits(const struct key *key, enum line_kind kind)
{
	return key->lines & 1U << kind;
}

const struct key *key_find(struct span name, enum line_kind kind)
{
	const struct key *found = NULL;

	for (const struct key *key = policy_keys; key < policy_keys + policy_key_count; key++) {
		/* The first letter rules out most rows, and large policies spend their time here.
		 */
		if (!key->lines || (key->name[0] ^ name.start[0]) & ~('a' - 'A') ||
		    !span_matches(name, key->name))
			continue;
		if (key_fits(key, kind))
			return key;
		found = key;
	}
	return found;
}

void key_list_lines(const struct key *key, char *buffer, size_t size)
{
	const char *held = NULL;

	buffer[0] = '\0';
	for (enum line_kind kind = 0; kind < LINE_SETTINGS; kind++) {
		if (!key_fits(key_find(span_of(key->name), kind), kind))
			continue;
		if (held)
			text_append(buffer, size, "%s%s", buffer[0] ? ", " : "", held);
		held = policy_keys[kind].name;
	}
	text_append(buffer, size, "%s%s", buffer[0] ? " or " : "", held ? held : "");
}

/* For suggestions: what sacctmgr, slurm.conf and other kinds of line call each of our keys. The
 * first that fits the line is taken. */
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
		/* Of two keys that are equally near, prefer the one that this line can take. */
		const size_t score =
			2 * spelling_distance(name, span_of(key->name)) + !key_fits(key, kind);

		if (key->lines && score < least) {
			least = score;
			nearest = key->name;
		}
	}
	return nearest;
}
