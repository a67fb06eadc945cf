/* A name service that knows nobody. Asked by stewardd about a uid, it hangs for as long as the file
 * /run/faults/uid-UID exists. It spares slurmctld, which would hang with or without steward. */
#include <errno.h>
#include <nss.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* NOLINTBEGIN: glibc sets the name and the signature. */
__attribute__((visibility("default"))) nss_getpwuid_r _nss_hang_getpwuid_r;

enum nss_status _nss_hang_getpwuid_r(uid_t uid, struct passwd *user, char *buffer, size_t size,
                                     int *cause)
/* NOLINTEND */
{
	char path[64];

	(void)user, (void)buffer, (void)size, (void)cause;
	snprintf(path, sizeof(path), "/run/faults/uid-%u", uid);
	while (strcmp(program_invocation_short_name, "stewardd") == 0 && access(path, F_OK) == 0)
		usleep(100000);
	return NSS_STATUS_NOTFOUND;
}
