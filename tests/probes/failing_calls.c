/* Preloaded into slurmctld: a call fails for the plugin, and for nobody else, while /run/faults has
 * a file of its name. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#define FAILS(name) fails("/run/faults/" #name, __builtin_return_address(0))
#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static bool fails(const char *fault, const void *caller)
{
	Dl_info place;

	if (access(fault, F_OK) != 0 || !dladdr(caller, &place) ||
	    !strstr(place.dli_fname, "job_submit_steward"))
		return false;
	errno = EMFILE;
	return true;
}

int eventfd(unsigned count, int flags)
{
	return FAILS(eventfd) ? -1 : REAL(eventfd)(count, flags);
}

int socketpair(int domain, int type, int protocol, int fds[2])
{
	return FAILS(socketpair) ? -1 : REAL(socketpair)(domain, type, protocol, fds);
}

int pipe2(int pipedes[2], int flags)
{
	return FAILS(pipe2) ? -1 : REAL(pipe2)(pipedes, flags);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*routine)(void *),
                   void *arg)
{
	return FAILS(pthread_create) ? EAGAIN : REAL(pthread_create)(thread, attr, routine, arg);
}
