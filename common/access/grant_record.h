/* What steward knows of an association besides its values: which group was granted it, and whether
 * an admin has asked for its removal. Both stand in the store "owned" (ownership.h), so a
 * grant is committed with the intent to add its association, and the plan that finds one gone drops
 * both. */
#ifndef STEWARD_GRANT_RECORD_H
#define STEWARD_GRANT_RECORD_H

#include <time.h>

#include "common/site/site.h"
#include "common/state/store.h"

enum { RECORD_NAME_SIZE = 256 };

enum grant_state {
	GRANT_HOLDS,
	GRANT_DOUBTED, /* the name service has begun to say that it does not */
	GRANT_LAPSED,
};

enum lapse_cause {
	LAPSE_NONE,
	LAPSE_LINE,       /* the group line has ended, or left the policy */
	LAPSE_LEFT_GROUP, /* while the name service still lists other groups of theirs */
	LAPSE_NO_GROUPS,  /* it lists no primary group, or no other, as a faulty one would */
	LAPSE_NO_LOGIN,
};

struct grant_record {
	char user[RECORD_NAME_SIZE]; /* as the name service spells it */
	char account[RECORD_NAME_SIZE], partition[RECORD_NAME_SIZE];
	/* The group that a line names and the user's primary one, when the grant last held. */
	char group[RECORD_NAME_SIZE], primary_group[RECORD_NAME_SIZE];
	gid_t gid;          /* the primary one, when the default account was last chosen */
	bool wants_default; /* until it has become the default account */
	enum grant_state state;
	enum lapse_cause cause;
	time_t since;
	/* How many answers running have borne out the doubt. After a lapse it is 1 until a plan has
	 * listed that, and then 0. */
	unsigned answers;
};

/* Keys and entries are for the caller to free. */
char *grant_record_key(const struct site_assoc *assoc);
char *grant_record_entry(const struct grant_record *record);

/* False for an entry of the store that is something else. */
bool grant_record_parse(const struct map_entry *entry, struct grant_record *record);
bool grant_record_find(const struct store *owned, const struct site_assoc *assoc,
                       struct grant_record *record);
void grant_record_put(struct store *owned, const struct grant_record *record);
/* Its names point into the record. */
struct site_assoc grant_record_assoc(const struct grant_record *record);
void grant_record_drop(struct store *owned, const struct site_assoc *assoc);
bool grant_has_lapsed(const struct store *owned, const struct site_assoc *assoc);

/* The journal of "steward remove" and "steward move": an association that is to be deleted once no
 * job is left under it. A removal closes it meanwhile. A move leaves it open, and hands its pending
 * jobs to its counterpart in another account. */
struct removal_record {
	char user[RECORD_NAME_SIZE], account[RECORD_NAME_SIZE], partition[RECORD_NAME_SIZE];
	char actor[RECORD_NAME_SIZE];
	bool cancels;              /* the jobs, in place of waiting for them */
	bool had_lapsed;           /* and goes for that alone, so a group line may give it again */
	char to[RECORD_NAME_SIZE]; /* the account of a move; else empty */
	bool has_added;            /* the counterpart, so if that is missing, an admin removed it */
};

struct removal_records {
	struct removal_record *items;
	size_t count;
};

struct removal_record removal_record_of(const struct site_assoc *assoc, const char *actor);
/* Its names point into the record. */
struct site_assoc removal_record_assoc(const struct removal_record *record);
char *removal_record_key(const struct removal_record *record);
bool removal_is_move(const struct removal_record *record);

bool removal_record_find(const struct store *owned, const struct site_assoc *assoc,
                         struct removal_record *record);
/* Whether the association has a record that is not a move's. */
bool removal_closes(const struct store *owned, const struct site_assoc *assoc);
/* Of these users or, for NULL, of all; by user, account and partition. The caller frees the items.
 */
struct removal_records removal_records_list(const struct store *owned, const char *const *users,
                                            size_t count);

/* In place of any record that the association has. */
void removal_record_put(struct store *owned, const struct removal_record *record);
void removal_record_drop(struct store *owned, const struct site_assoc *assoc);

#endif
