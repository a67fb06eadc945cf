/* A name service that takes DELAY_US over each answer while the file SLOW exists, as sssd does.
 * User uN is in group aM, M = N modulo 200. */
#include <errno.h>
#include <grp.h>
#include <nss.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef DELAY_US
#define DELAY_US 2000
#endif
#define SLOW "/tmp/slow-name-service"

enum { FIRST_UID = 100000, USERS = 1000000, FIRST_GID = 50000, GROUPS = 200, NAME_SIZE = 16 };

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc's names */
NSS_DECLARE_MODULE_FUNCTIONS(bench)

static void take_time(void)
{
	if (access(SLOW, F_OK) == 0)
		usleep(DELAY_US);
}

/* The number after the letter, or one that nobody has. */
static unsigned number_in(const char *name, char letter, size_t digits)
{
	if (name[0] != letter || strspn(name + 1, "0123456789") != digits || name[1 + digits])
		return USERS;
	return (unsigned)strtoul(name + 1, NULL, 10);
}

enum nss_status _nss_bench_getpwuid_r(uid_t uid, struct passwd *entry, char *buffer, size_t size,
                                      int *error)
{
	static char nothing[] = "", home[] = "/tmp", shell[] = "/bin/sh";
	const unsigned number = uid - FIRST_UID;

	if (number >= USERS)
		return NSS_STATUS_NOTFOUND;
	if (size < NAME_SIZE) {
		*error = ERANGE;
		return NSS_STATUS_TRYAGAIN;
	}
	take_time();
	snprintf(buffer, size, "u%06u", number);
	*entry = (struct passwd){buffer,  nothing, uid,  FIRST_GID + number % GROUPS,
	                         nothing, home,    shell};
	return NSS_STATUS_SUCCESS;
}

enum nss_status _nss_bench_getpwnam_r(const char *name, struct passwd *entry, char *buffer,
                                      size_t size, int *error)
{
	return _nss_bench_getpwuid_r(FIRST_UID + number_in(name, 'u', 6), entry, buffer, size,
	                             error);
}

enum nss_status _nss_bench_getgrgid_r(gid_t gid, struct group *entry, char *buffer, size_t size,
                                      int *error)
{
	static char nothing[] = "", *no_members[] = {NULL};

	if (gid - FIRST_GID >= GROUPS)
		return NSS_STATUS_NOTFOUND;
	if (size < NAME_SIZE) {
		*error = ERANGE;
		return NSS_STATUS_TRYAGAIN;
	}
	take_time();
	snprintf(buffer, size, "a%03u", gid - FIRST_GID);
	*entry = (struct group){buffer, nothing, gid, no_members};
	return NSS_STATUS_SUCCESS;
}

enum nss_status _nss_bench_getgrnam_r(const char *name, struct group *entry, char *buffer,
                                      size_t size, int *error)
{
	return _nss_bench_getgrgid_r(FIRST_GID + number_in(name, 'a', 3), entry, buffer, size,
	                             error);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
