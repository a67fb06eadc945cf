#include "tools/engine/saved_policy.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/memory.h"

/* The most text that a policy can have, and the longest name for each of its files. */
enum { MAX_SAVED_BYTES = 64 * 1024 * 1024 };

static struct policy *unpack(const char *path, const char *packed, size_t size, struct error *err)
{
	struct names errors = {0};
	struct policy *policy = policy_unpack(packed, size, &errors);

	if (!policy)
		error_set(err, "%s cannot be used: %s", path, errors.items[0]);
	names_clear(&errors);
	return policy;
}

/* Never over a file that was kept before. */
static bool set_aside(const char *path, struct error *err)
{
	char *kept = must_format("%s.corrupt-XXXXXX", path);
	const int fd = mkostemp(kept, O_CLOEXEC);
	const bool done = fd >= 0 && rename(path, kept) == 0;

	if (!done)
		error_set(err, "cannot set the damaged %s aside: %s", path, strerror(errno));
	if (fd >= 0) {
		close(fd);
		if (!done)
			unlink(kept);
	}
	free(kept);
	return done;
}

bool saved_policy_write(const char *state_folder, const struct policy *policy, struct error *err)
{
	size_t size, old_size = 0;
	const char *packed = policy_packed(policy, &size);
	char *path = must_format("%s/policy", state_folder);
	struct error ignored;
	char *old = file_read(path, MAX_SAVED_BYTES, &old_size, &ignored);
	const bool missing = !old && errno == ENOENT;
	bool done = old && old_size == size && memcmp(old, packed, size) == 0;

	if (!done) {
		struct policy *before = old ? unpack(path, old, old_size, &ignored) : NULL;

		done = (missing || before || set_aside(path, err)) &&
		       file_replace(path, packed, size, err);
		policy_destroy(before);
	}
	free(old);
	free(path);
	return done;
}

bool saved_policy_read(const char *state_folder, struct policy **policy, struct error *err)
{
	size_t size = 0;
	char *path = must_format("%s/policy", state_folder);
	char *packed = file_read(path, MAX_SAVED_BYTES, &size, err);
	const bool missing = !packed && errno == ENOENT;

	*policy = packed ? unpack(path, packed, size, err) : NULL;
	free(packed);
	free(path);
	return missing || *policy;
}
