#include "common/state/saved_policy.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/state/folder.h"

/* The most text that a policy can have, and the longest name for each of its files. */
enum { MAX_SAVED_BYTES = 64 * 1024 * 1024 };

static struct policy *unpack(const char *path, const char *packed, size_t size, struct error *err)
{
	struct names errors = {0};
	struct policy *policy = policy_unpack(packed, size, &errors);

	if (!policy)
		error_set(err, "%s: %s", path, errors.items[0]);
	names_clear(&errors);
	return policy;
}

/* Keeps a damaged file under a new name, so that none that was kept before is overwritten. */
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

/* old is NULL if the file could not be read. */
static bool make_way(const char *path, const char *old, size_t size, struct error *err)
{
	struct error ignored;

	if (old && policy_packed_is_later(path, old, size, err))
		return false;

	struct policy *before = old ? unpack(path, old, size, &ignored) : NULL;
	const bool is_sound = before != NULL;

	policy_destroy(before);
	return is_sound || set_aside(path, err);
}

static bool write_locked(const char *state_folder, const struct policy *policy, struct error *err)
{
	size_t size, old_size = 0;
	const char *packed = policy_packed(policy, &size);
	char *path = must_format("%s/policy", state_folder);
	struct error ignored;
	char *old = file_read(path, MAX_SAVED_BYTES, &old_size, &ignored);
	const bool missing = !old && errno == ENOENT;
	const bool same = old && old_size == size && memcmp(old, packed, size) == 0;
	const bool done = same || ((missing || make_way(path, old, old_size, err)) &&
	                           file_replace(path, packed, size, err));

	free(old);
	free(path);
	return done;
}

bool saved_policy_write(const char *state_folder, const struct policy *policy, struct error *err)
{
	const int lock = folder_lock(state_folder, "policy.lock", err);

	if (lock < 0)
		return false;

	const bool done = write_locked(state_folder, policy, err);

	close(lock);
	return done;
}

bool saved_policy_read(const char *state_folder, struct policy **policy, struct error *err)
{
	size_t size = 0;
	char *path = must_format("%s/policy", state_folder);
	char *packed = file_read(path, MAX_SAVED_BYTES, &size, err);
	const bool missing = !packed && errno == ENOENT;

	*policy = packed && !policy_packed_is_later(path, packed, size, err)
	                  ? unpack(path, packed, size, err)
	                  : NULL;
	free(packed);
	free(path);
	return missing || *policy;
}
