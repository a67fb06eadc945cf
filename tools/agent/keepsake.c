#include "tools/agent/keepsake.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/memory.h"
#include "tools/agent/file_stamp.h"
#include "tools/agent/link.h"

/* A save may take one part in this many of the watcher's time. */
enum { TIME_SHARE = 20, RETRY_MS = 2000 };

static const char file_name[] = "snapshot";
static struct snapshot *unsaved;
static int64_t save_due;
static uint64_t followed_stamp;

static void forget_unsaved(void)
{
	free(unsaved);
	unsaved = NULL;
}

void keepsake_note(const struct snapshot *snap)
{
	forget_unsaved();
	unsaved = memcpy(must_alloc(1, snap->size), snap, snap->size);
}

void keepsake_save(const char *state_folder)
{
	const int64_t began = clock_ms();
	struct error ignored;

	if (!unsaved || began < save_due)
		return;

	char *path = must_format("%s/%s", state_folder, file_name);

	mkdir(state_folder, S_IRWXU);
	if (file_replace(path, unsaved, unsaved->size, &ignored)) {
		forget_unsaved();
		save_due = began + (clock_ms() - began) * TIME_SHARE;
	} else {
		unlink(path); /* none is better than one that grows ever older */
		save_due = clock_ms() + RETRY_MS;
	}
	free(path);
}

void keepsake_follow(const char *state_folder)
{
	const uint64_t stamp = stamp_in_folder(state_folder, file_name);
	struct error ignored;
	size_t size;

	forget_unsaved();
	if (stamp == followed_stamp)
		return;
	followed_stamp = stamp;

	char *path = must_format("%s/%s", state_folder, file_name);
	char *bytes = file_read(path, SNAPSHOT_MAX_SIZE, &size, &ignored);

	if (bytes && snapshot_check(bytes, size, &ignored))
		link_send(FRAME_SNAPSHOT, bytes, size);
	free(bytes);
	free(path);
}
