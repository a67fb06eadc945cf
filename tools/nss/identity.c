#include "tools/nss/identity.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"

/* A group's entry holds every member's name. */
enum { FIRST_BUFFER_SIZE = 16 * 1024, LARGEST_BUFFER_SIZE = 256 * 1024 * 1024 };
enum { FIRST_GROUP_COUNT = 1024 };

/* One question at a time: the next overwrites the answer. */
struct lookup {
	char *buffer;
	size_t size;
	struct passwd user;
	struct group group;
	int failure; /* 0 if the service answered, even with "no such entry" */
};

/* True if the question should be asked again. */
static bool needs_asking(struct lookup *lookup)
{
	if (lookup->failure == ERANGE && lookup->size < LARGEST_BUFFER_SIZE) {
		lookup->size *= 4;
		free(lookup->buffer);
		lookup->buffer = must_alloc(lookup->size, 1);
		return true;
	}
	/* Some services say "no such entry" in these ways. */
	if (lookup->failure == ENOENT || lookup->failure == ESRCH)
		lookup->failure = 0;
	return lookup->failure == EINTR;
}

static struct lookup lookup_start(void)
{
	return (struct lookup){must_alloc(FIRST_BUFFER_SIZE, 1), .size = FIRST_BUFFER_SIZE};
}

/* By name, or if that is NULL by number. */
static const struct passwd *find_user(struct lookup *lookup, const char *name, uid_t uid)
{
	struct passwd *found = NULL, *user = &lookup->user;

	do
		lookup->failure =
			name ? getpwnam_r(name, user, lookup->buffer, lookup->size, &found)
			     : getpwuid_r(uid, user, lookup->buffer, lookup->size, &found);
	while (needs_asking(lookup));
	return found;
}

static const struct group *find_group(struct lookup *lookup, const char *name, gid_t gid)
{
	struct group *found = NULL, *group = &lookup->group;

	do
		lookup->failure =
			name ? getgrnam_r(name, group, lookup->buffer, lookup->size, &found)
			     : getgrgid_r(gid, group, lookup->buffer, lookup->size, &found);
	while (needs_asking(lookup));
	return found;
}

static bool not_found(const struct lookup *lookup, const char *kind, const char *name, unsigned id,
                      struct error *err)
{
	char number[16];

	snprintf(number, sizeof(number), "%u", id);
	if (lookup->failure)
		return error_set(err, "the controller's name service failed to look up %s %s: %s",
		                 kind, name ? name : number, strerror(lookup->failure));
	return error_set(err, IDENTITY_UNKNOWN " %s %s", kind, name ? name : number);
}

static gid_t *list_gids(const char *user, gid_t primary, int *count)
{
	for (int room = FIRST_GROUP_COUNT;; room *= 4) {
		gid_t *gids = must_alloc((size_t)room, sizeof(*gids));

		*count = room;
		if (getgrouplist(user, primary, gids, count) >= 0)
			return gids;
		free(gids);
	}
}

/* Asks the name service only if group_names lacks the gid. The name lives as long as that map. */
static const char *name_of_gid(struct lookup *lookup, struct map *group_names, gid_t gid)
{
	struct map_entry *entry = map_add_format(group_names, "%u", gid);
	const struct group *group = entry->pointer ? NULL : find_group(lookup, NULL, gid);

	if (group)
		entry->pointer = must_strdup(group->gr_name);
	return entry->pointer;
}

/* A gid without a name is left out. A failure is not: it would put the user in another account. */
static bool add_groups(struct lookup *lookup, struct map *group_names, struct identity *identity,
                       struct error *err)
{
	int count;
	gid_t *gids = list_gids(identity->name, identity->gid, &count);
	bool done = true;

	for (int i = 0; done && i < count; i++) {
		const char *group = name_of_gid(lookup, group_names, gids[i]);

		if (!group) {
			done = !lookup->failure || not_found(lookup, "gid", NULL, gids[i], err);
			continue;
		}
		names_add(&identity->groups, group);
		if (gids[i] == identity->gid && !identity->primary_group)
			identity->primary_group = must_strdup(group);
	}
	free(gids);
	return done;
}

/* Slurm stores the name and turns it back into a uid, which must be this person's. */
static bool check_name(struct lookup *lookup, const struct identity *identity, struct error *err)
{
	const struct passwd *user = find_user(lookup, identity->name, 0);

	if (!user)
		return not_found(lookup, "user", identity->name, 0, err);
	if (user->pw_uid != identity->uid)
		return error_set(err,
		                 "the controller's name service calls both uid %u and uid %u %s",
		                 identity->uid, user->pw_uid, identity->name);
	return true;
}

/* group_names may be NULL. */
static bool identify(const char *name, uid_t uid, struct map *group_names,
                     struct identity *identity, struct error *err)
{
	struct map own_names = {0};
	struct lookup lookup = lookup_start();
	const struct passwd *user = find_user(&lookup, name, uid);
	bool done = false;

	*identity = (struct identity){0};
	if (user) {
		identity->uid = user->pw_uid;
		identity->gid = user->pw_gid;
		identity->name = must_format("%s", user->pw_name);
		/* An answer to this very name needs no second look. */
		done = (span_equals(span_of(name), identity->name) ||
		        check_name(&lookup, identity, err)) &&
		       add_groups(&lookup, group_names ? group_names : &own_names, identity, err);
	} else {
		not_found(&lookup, name ? "user" : "uid", name, uid, err);
	}
	if (!done)
		identity_clear(identity);
	map_clear(&own_names, free);
	free(lookup.buffer);
	return done;
}

bool identity_of_uid(uid_t uid, struct identity *identity, struct error *err)
{
	return identify(NULL, uid, NULL, identity, err);
}

bool identity_of_name(const char *name, struct identity *identity, struct error *err)
{
	return identify(name, 0, NULL, identity, err);
}

bool identity_of_listed_name(const char *name, struct map *group_names, struct identity *identity,
                             struct error *err)
{
	return identify(name, 0, group_names, identity, err);
}

char *identity_name(uid_t uid)
{
	struct lookup lookup = lookup_start();
	const struct passwd *user = find_user(&lookup, NULL, uid);
	char *name = user ? must_strdup(user->pw_name) : NULL;

	free(lookup.buffer);
	return name;
}

uid_t identity_uid(const char *name)
{
	struct lookup lookup = lookup_start();
	const struct passwd *user = find_user(&lookup, name, 0);
	const uid_t uid = user ? user->pw_uid : UID_UNKNOWN;

	free(lookup.buffer);
	return uid;
}

bool identity_is_unknown(const char *name)
{
	struct lookup lookup = lookup_start();
	const bool is_unknown = !find_user(&lookup, name, 0) && !lookup.failure;

	free(lookup.buffer);
	return is_unknown;
}

static void add_local_members(struct lookup *lookup, gid_t gid, struct names *members)
{
	FILE *in = fopen("/etc/passwd", "re");
	struct passwd *user;

	if (!in)
		return;
	while (fgetpwent_r(in, &lookup->user, lookup->buffer, lookup->size, &user) == 0)
		if (user->pw_gid == gid)
			names_add(members, user->pw_name);
	fclose(in);
}

bool identity_group_members(const char *group, struct names *members, struct error *err)
{
	struct lookup lookup = lookup_start();
	const struct group *found = find_group(&lookup, group, 0);

	if (found) {
		for (char *const *member = found->gr_mem; *member; member++)
			names_add(members, *member);
		add_local_members(&lookup, found->gr_gid, members);
	} else {
		not_found(&lookup, "group", group, 0, err);
	}
	free(lookup.buffer);
	return found != NULL;
}

bool identity_may_have_group(const char *group)
{
	struct lookup lookup = lookup_start();
	const bool may = find_group(&lookup, group, 0) || lookup.failure;

	free(lookup.buffer);
	return may;
}

void identity_list_local_groups(struct map *groups)
{
	FILE *in = fopen("/etc/group", "re");

	if (!in)
		return;
	for (const struct group *group; (group = fgetgrent(in));)
		map_add(groups, group->gr_name);
	fclose(in);
}

struct member_answer *member_look_up(const char *user, struct map *group_names)
{
	struct member_answer *answer = must_alloc(1, sizeof(*answer));
	struct error unheard;

	if (identify(user, 0, group_names, &answer->identity, &unheard))
		answer->lookup = MEMBER_FOUND;
	else
		answer->lookup = identity_is_unknown(user) ? MEMBER_UNKNOWN : MEMBER_NO_ANSWER;
	return answer;
}

void member_cross_check(struct member_answer *answer, const struct grant_record *record)
{
	struct names members = {0};
	struct error unheard;

	if (answer->lookup != MEMBER_FOUND || record->state == GRANT_LAPSED ||
	    names_has(&answer->identity.groups, record->group))
		return;
	if (identity_group_members(record->group, &members, &unheard) &&
	    names_has(&members, answer->identity.name))
		answer->lookup = MEMBER_NO_ANSWER;
	names_clear(&members);
}
