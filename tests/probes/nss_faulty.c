/* A name service that stands before "files", and passes every question on unless a file in
 * /run/faults says otherwise. It misleads only steward's programs, and notes what the agent asks in
 * /run/faults/asked. */
#include <errno.h>
#include <grp.h>
#include <nss.h>
#include <pwd.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool has_fault(const char *path)
{
	return strncmp(program_invocation_short_name, "steward", strlen("steward")) == 0 &&
	       access(path, F_OK) == 0;
}

static void note(const char *question)
{
	FILE *log = strcmp(program_invocation_short_name, "stewardd") == 0
	                    ? fopen("/run/faults/asked", "ae")
	                    : NULL;

	if (log) {
		fprintf(log, "%s\n", question);
		fclose(log);
	}
}

/* nsswitch.conf has UNAVAIL=continue, and returns on all else. */
static enum nss_status answer(bool knows_nothing, int *cause)
{
	if (has_fault("/run/faults/down")) {
		*cause = EIO;
		return NSS_STATUS_TRYAGAIN;
	}
	*cause = ENOENT;
	return knows_nothing ? NSS_STATUS_NOTFOUND : NSS_STATUS_UNAVAIL;
}

/* NOLINTBEGIN: glibc sets the names and the signatures. */
#define EXPORTED __attribute__((visibility("default")))
EXPORTED nss_getpwnam_r _nss_faulty_getpwnam_r;
EXPORTED nss_getgrnam_r _nss_faulty_getgrnam_r;
EXPORTED nss_initgroups_dyn _nss_faulty_initgroups_dyn;
EXPORTED nss_setpwent _nss_faulty_setpwent;
EXPORTED nss_setgrent _nss_faulty_setgrent;

enum nss_status _nss_faulty_getpwnam_r(const char *name, struct passwd *user, char *buffer,
                                       size_t size, int *cause)
{
	(void)user, (void)buffer, (void)size;
	note(name);
	/* Only those whose names start so, or a first job would wait with or without the rounds. */
	while (strncmp(name, "member", strlen("member")) == 0 && has_fault("/run/faults/slow"))
		usleep(100000);
	return answer(name[0] == 'm' && has_fault("/run/faults/no-users"), cause);
}

enum nss_status _nss_faulty_getgrnam_r(const char *name, struct group *group, char *buffer,
                                       size_t size, int *cause)
{
	(void)name, (void)group, (void)buffer, (void)size;
	return answer(has_fault("/run/faults/no-groups"), cause);
}

enum nss_status _nss_faulty_initgroups_dyn(const char *user, gid_t primary, long *start, long *size,
                                           gid_t **gids, long limit, int *cause)
{
	(void)user, (void)primary, (void)start, (void)size, (void)gids, (void)limit;
	return answer(has_fault("/run/faults/no-groups") || has_fault("/run/faults/no-memberships"),
	              cause);
}

enum nss_status _nss_faulty_setpwent(int stays_open)
{
	(void)stays_open;
	note("(enumerates)");
	return NSS_STATUS_UNAVAIL;
}

enum nss_status _nss_faulty_setgrent(int stays_open)
{
	return _nss_faulty_setpwent(stays_open);
}
/* NOLINTEND */
