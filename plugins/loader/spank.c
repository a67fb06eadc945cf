/* spank_steward.so: hands Slurm's calls to the implementation. Without that it does nothing, and
 * says nothing, since a user could not mend it. */
#include <dlfcn.h>

#include "plugins/loader/loader.h"

typedef int spank_function(void *spank, int argc, char **argv);

#pragma GCC visibility push(default)
const char plugin_name[] = "steward";
const char plugin_type[] = "spank";
const unsigned spank_plugin_version = 1;

spank_function slurm_spank_init, slurm_spank_init_post_opt;
#pragma GCC visibility pop

/* Never closed: the implementation is linked to stay. */
static void *implementation;

static int call(const char *name, void *spank, int argc, char **argv)
{
	spank_function *function = implementation ? dlsym(implementation, name) : NULL;

	return function ? function(spank, argc, argv) : 0;
}

int slurm_spank_init(void *spank, int argc, char **argv)
{
	if (!implementation)
		implementation = loader_open("spank_steward_impl.so", NULL, 0);
	return call(__func__, spank, argc, argv);
}

int slurm_spank_init_post_opt(void *spank, int argc, char **argv)
{
	return call(__func__, spank, argc, argv);
}
