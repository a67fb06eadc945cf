#include "tools/write/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/access/membership.h"
#include "common/access/seen.h"
#include "common/base/clock.h"
#include "common/state/folder.h"
#include "common/state/ownership.h"
#include "tools/write/restore.h"

/* The agent tries again by itself, and must name the holder before its wait passes for a slurmdbd
 * that hangs. */
enum { VERB_LOCK_TIMEOUT_MS = 60000, AGENT_LOCK_TIMEOUT_MS = 10000 };

struct writer *writer_create(const struct local_config *config)
{
	struct writer *writer = must_alloc(1, sizeof(*writer));

	writer->config = config;
	writer->db = database_create(config->cluster);
	writer->owned = ownership_create(config->state_folder);
	writer->overdue = ownership_create(config->state_folder);
	writer->seen = seen_create(config->state_folder);
	writer->answers.ignore_case = true;
	writer->lock_fd = -1;
	return writer;
}

void writer_destroy(struct writer *writer)
{
	if (!writer)
		return;
	balances_destroy(writer->balances);
	map_clear(&writer->shadowed, NULL);
	map_clear(&writer->unused_since, NULL);
	map_clear(&writer->answers, member_answer_destroy);
	store_destroy(writer->seen);
	store_destroy(writer->overdue);
	store_destroy(writer->owned);
	database_destroy(writer->db);
	free(writer);
}

static atomic_bool suspension_asked;

static void note_suspension(int signal_number)
{
	(void)signal_number;
	suspension_asked = true;
}

/* A verb that Ctrl-Z stopped with the lock in hand would stop all enrollment, so it stops only
 * once it has let go. Blocking the signal would not do: a thread of libslurm's could take it. */
static void defer_suspension(struct writer *writer)
{
	const struct sigaction note = {.sa_handler = note_suspension, .sa_flags = SA_RESTART};

	sigaction(SIGTSTP, &note, &writer->on_suspension);
}

static void allow_suspension(const struct writer *writer)
{
	sigaction(SIGTSTP, &writer->on_suspension, NULL);
	if (atomic_exchange(&suspension_asked, false))
		kill(getpid(), SIGTSTP);
}

static bool wait_for_lock(struct writer *writer, int fd, const char *path, bool *is_held,
                          struct error *err)
{
	const int64_t deadline =
		clock_ms() + (writer->actor ? VERB_LOCK_TIMEOUT_MS : AGENT_LOCK_TIMEOUT_MS);

	for (;;) {
		defer_suspension(writer);
		if (flock(fd, LOCK_EX | LOCK_NB) == 0)
			return true;

		const int cause = errno;

		allow_suspension(writer);
		if (cause != EWOULDBLOCK && cause != EINTR)
			return error_set(err, "cannot lock %s: %s", path, strerror(cause));
		*is_held = writer->is_polling || clock_ms() >= deadline;
		if (*is_held)
			return folder_name_holder(fd, path, err);
		clock_sleep_ms(WRITER_RETRY_MS);
	}
}

/* The file is opened each time, since the folder may have been replaced. */
static int take_lock(struct writer *writer, bool *is_held, struct error *err)
{
	const char *folder = writer->config->state_folder;
	char *path = must_format("%s/writer.lock", folder);
	int fd = folder_open_lock(folder, path, err);

	if (fd >= 0 && !wait_for_lock(writer, fd, path, is_held, err)) {
		close(fd);
		fd = -1;
	}
	free(path);
	return fd;
}

static void close_lock(struct writer *writer)
{
	if (writer->lock_fd < 0)
		return;
	close(writer->lock_fd);
	writer->lock_fd = -1;
	allow_suspension(writer);
}

bool writer_lock(struct writer *writer, struct error *err)
{
	if (!writer->lock_depth) {
		bool is_held =
			false; /* by another, who may be about to write the same associations */

		writer->lock_fd = take_lock(writer, &is_held, err);
		database_keep_view(writer->db, true);
		if (writer->lock_fd >= 0 &&
		    !(store_commit(writer->overdue, err) && store_refresh(writer->owned, err) &&
		      restore_check(writer, err)))
			close_lock(writer);
		if (is_held || (writer->lock_fd < 0 && !writer->needs_no_records)) {
			database_keep_view(writer->db, false);
			return false;
		}
	}
	writer->lock_depth++;
	return true;
}

void writer_unlock(struct writer *writer)
{
	if (!writer->lock_depth || --writer->lock_depth)
		return;
	database_keep_view(writer->db, false);
	close_lock(writer);
}

struct site *writer_load_users(const struct writer *writer, const char *const *users, size_t count,
                               struct error *err)
{
	return database_load(writer->db, &(struct scope){.users = users, .user_count = count}, err);
}

bool writer_save_records(struct writer *writer, struct error *err)
{
	if (store_commit(writer->owned, err))
		return true;
	if (writer->needs_no_records)
		store_copy_changes(writer->overdue, writer->owned);
	return writer->needs_no_records;
}

bool writer_note_seen(const struct writer *writer, const struct site_assoc *assocs, size_t count,
                      struct error *err)
{
	return (store_refresh(writer->seen, err) &&
	        seen_record(writer->seen, assocs, count, err)) ||
	       writer->needs_no_records;
}

bool writer_follow_log(struct writer *writer)
{
	writer->is_polling = true;

	const bool followed = writer_lock(writer, &(struct error){""});

	writer->is_polling = false;
	writer_unlock(writer);
	return followed;
}

bool writer_may_go_on(const struct writer *writer, size_t done, size_t total)
{
	return !writer->on_progress || writer->on_progress(done, total, writer->context);
}
