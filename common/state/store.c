/* A file is only ever added to or replaced whole, so readers need no lock. */
#include "common/state/store.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/state/folder.h"
#include "common/state/marker.h"
#include "common/state/record.h"

/* A file is rewritten once it holds this many records more than twice its entries. */
enum { SLACK_RECORDS = 1000 };
/* The old file then stays this long as NAME.past-TIME, for store_rewind. */
#define PAST_LIFE_US (INT64_C(90) * 24 * 60 * 60 * 1000000)

static const char file_kind[] = "store";

struct store {
	char *folder, *name, *path;
	struct map entries;
	struct map undo; /* for each key that we changed, its committed value or NULL */
	/* Most values are alike, so each text is kept once, with the number of its uses. */
	struct map values;
	uint64_t version;
	char *damage;
	bool has_no_history;
	char *ending; /* of the keys that are read; NULL for all */

	FILE *file;       /* kept open, so that no other file can get its inode number */
	struct stat info; /* of the file, when it was last read */
	off_t committed;  /* the end of its last whole commit */
	size_t record_count;
	bool corrupt;

	/* Only in the private copy that reads the past. */
	store_visitor *visit;
	void *context;
	int64_t ignores_after; /* later commits are passed over; 0 for no such time */
};

struct store *store_create(const char *folder, const char *name)
{
	struct store *store = must_alloc(1, sizeof(*store));

	store->folder = must_strdup(folder);
	store->name = must_strdup(name);
	store->path = must_format("%s/%s", folder, name);
	return store;
}

void store_keep_no_history(struct store *store)
{
	store->has_no_history = true;
}

void store_keep_only(struct store *store, const char *ending)
{
	store->ending = must_strdup(ending);
}

static bool is_kept(const struct store *store, const char *key)
{
	if (!store->ending)
		return true;

	const size_t length = strlen(key), wanted = strlen(store->ending);

	return length >= wanted && strcasecmp(key + length - wanted, store->ending) == 0;
}

static void take_damage(struct store *store, char *damage)
{
	free(store->damage);
	store->damage = damage;
}

/* NULL stays NULL. */
static const char *hold_value(struct store *store, const char *text)
{
	if (!text)
		return NULL;

	struct map_entry *value = map_add(&store->values, text);

	value->number++;
	return value->key;
}

static void release_value(struct store *store, const char *text)
{
	if (text && --map_add(&store->values, text)->number == 0)
		map_remove(&store->values, text);
}

static void release_all(struct store *store, struct map *entries)
{
	for (const struct map_entry *entry = NULL; (entry = map_next(entries, entry));)
		release_value(store, entry->borrowed);
	map_clear(entries, NULL);
}

static void forget_file(struct store *store)
{
	if (store->file)
		fclose(store->file);
	store->file = NULL;
	store->committed = 0;
	store->record_count = 0;
	store->corrupt = false;
	take_damage(store, NULL);
	release_all(store, &store->entries);
	store->version++;
}

void store_destroy(struct store *store)
{
	if (!store)
		return;
	if (store->file)
		fclose(store->file);
	map_clear(&store->entries, NULL);
	map_clear(&store->undo, NULL);
	map_clear(&store->values, NULL);
	free(store->damage);
	free(store->ending);
	free(store->path);
	free(store->name);
	free(store->folder);
	free(store);
}

const char *store_get(const struct store *store, const char *key)
{
	const struct map_entry *entry = map_find(&store->entries, key);

	return entry ? entry->borrowed : NULL;
}

const struct map *store_entries(const struct store *store)
{
	return &store->entries;
}

uint64_t store_version(const struct store *store)
{
	return store->version;
}

const char *store_damage(const struct store *store)
{
	return store->damage;
}

/* Takes over value, and hands back the one that stood. key may be the entry's own. */
static const char *exchange(struct store *store, const char *key, const char *value)
{
	struct map_entry *entry = map_add(&store->entries, key);
	const char *old = entry->borrowed;

	entry->borrowed = value;
	store->version++;
	if (!value)
		map_remove(&store->entries, key);
	return old;
}

/* Applies the changes, and leaves in their place those that would reverse them. */
static void exchange_all(struct store *store, struct map *changes)
{
	for (struct map_entry *change = NULL; (change = map_next(changes, change));)
		change->borrowed = exchange(store, change->key, change->borrowed);
}

void store_set(struct store *store, const char *key, const char *value)
{
	const char *standing = store_get(store, key);

	if (standing && value ? strcmp(standing, value) == 0 : standing == value)
		return;

	const bool first_change = !map_find(&store->undo, key);
	struct map_entry *undo = map_add(&store->undo, key);
	const char *old = exchange(store, key, hold_value(store, value));

	if (first_change)
		undo->borrowed = old;
	else
		release_value(store, old);
}

void store_copy_changes(struct store *to, const struct store *from)
{
	for (const struct map_entry *change = NULL; (change = map_next(&from->undo, change));)
		store_set(to, change->key, store_get(from, change->key));
}

static void take_commit(struct store *store, int64_t time_us, struct map *staged)
{
	if (!store->ignores_after || time_us <= store->ignores_after) {
		store->record_count += staged->count + 1;
		store->committed = ftello(store->file);
		exchange_all(store, staged);
	}
	release_all(store, staged);
	if (store->visit)
		store->visit(store, time_us, store->context);
}

/* Changes wait in staged until their "commit" record. False for a record that means nothing. */
static bool take_record(struct store *store, const struct record *record, struct map *staged)
{
	const char *verb = record->fields[0] ? record->fields[0] : "", *key = record->fields[1];

	if (strcmp(verb, "set") == 0 && key) {
		if (!is_kept(store, key))
			return true;

		struct map_entry *change = map_add(staged, key);

		release_value(store, change->borrowed);
		change->borrowed = hold_value(store, record->fields[2]);
	} else if (strcmp(verb, "damage") == 0) {
		take_damage(store, must_strdup(key));
	} else if (strcmp(verb, "commit") == 0) {
		take_commit(store, key ? strtoll(key, NULL, 10) : 0, staged);
	} else {
		return false;
	}
	return true;
}

/* Reads on from where the file stands. What follows the last commit is torn, or still coming. */
static bool read_records(struct store *store, struct error *err)
{
	struct map staged = {0};
	char *line = NULL;
	size_t room = 0;

	for (ssize_t length; (length = getline(&line, &room, store->file)) > 0;) {
		struct record record;

		if (line[length - 1] != '\n')
			break;
		if (!record_parse(line, (size_t)length, &record) ||
		    !take_record(store, &record, &staged))
			store->corrupt = true;
	}

	const bool read = !ferror(store->file) ||
	                  error_set(err, "cannot read %s: %s", store->path, strerror(errno));

	free(line);
	release_all(store, &staged);
	return read;
}

static bool read_whole(struct store *store, struct error *err)
{
	/* Asked first: a store's file is made before the marker lists it. */
	const bool existed = marker_has(store->folder, store->name);

	forget_file(store);
	store->file = fopen(store->path, "re");
	if (!store->file && errno == ENOENT) {
		if (existed)
			take_damage(store, must_format("%s was lost", store->path));
		return true;
	}
	if (!store->file || fstat(fileno(store->file), &store->info) != 0)
		return error_set(err, "cannot read %s: %s", store->path, strerror(errno));

	const enum header header = record_read_header(store->file, file_kind, store->path, err);

	if (header == HEADER_LATER || !read_records(store, err))
		return false;
	/* A file is born with a commit, so one that has none was cut short. */
	store->corrupt |= header == HEADER_BROKEN || !store->committed;
	if (store->corrupt)
		take_damage(store, must_format("%s was corrupt", store->path));
	return true;
}

/* False if the file must be read from its start. */
static bool read_additions(struct store *store)
{
	const struct stat old = store->info;
	struct stat now;
	struct error ignored;

	if (!store->file || stat(store->path, &now) != 0 || now.st_dev != old.st_dev ||
	    now.st_ino != old.st_ino || now.st_size < old.st_size)
		return false;
	if (now.st_size == old.st_size)
		return now.st_mtim.tv_sec == old.st_mtim.tv_sec &&
		       now.st_mtim.tv_nsec == old.st_mtim.tv_nsec;
	store->info = now;
	return fseeko(store->file, store->committed, SEEK_SET) == 0 &&
	       read_records(store, &ignored) && !store->corrupt;
}

/* Our own changes must have been taken out of the entries. */
static bool catch_up(struct store *store, struct error *err)
{
	if (read_additions(store) || read_whole(store, err))
		return true;
	forget_file(store);
	return false;
}

bool store_refresh(struct store *store, struct error *err)
{
	exchange_all(store, &store->undo);
	release_all(store, &store->undo);
	return catch_up(store, err);
}

static bool keep_corrupt_file(const struct store *store, struct error *err)
{
	char *kept =
		must_format("%s.corrupt-%lld.%09ld", store->path,
	                    (long long)store->info.st_mtim.tv_sec, store->info.st_mtim.tv_nsec);
	const bool done = link(store->path, kept) == 0 || errno == EEXIST ||
	                  error_set(err, "cannot write %s: %s", kept, strerror(errno));

	free(kept);
	return done;
}

static int64_t now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * INT64_C(1000000) + now.tv_nsec / 1000;
}

/* The store's past files, oldest first. Each name ends in the time when the file was replaced. */
static glob_t list_past_files(const struct store *store)
{
	char *pattern = must_format("%s.past-*", store->path);
	glob_t files = {0};

	glob(pattern, GLOB_NOESCAPE, NULL, &files);
	free(pattern);
	return files;
}

static int64_t replaced_at(const char *past_file)
{
	return strtoll(strrchr(past_file, '-') + 1, NULL, 10);
}

/* A failure only shortens the history, which a caller of store_rewind must expect anyway. */
static void keep_past_file(const struct store *store, int64_t now)
{
	char *kept = must_format("%s.past-%" PRId64, store->path, now);
	glob_t files = list_past_files(store);

	if (link(store->path, kept) == 0)
		for (size_t i = 0; i < files.gl_pathc; i++)
			if (replaced_at(files.gl_pathv[i]) < now - PAST_LIFE_US)
				unlink(files.gl_pathv[i]);
	globfree(&files);
	free(kept);
}

/* One commit: of all entries, as a new file, or of our changes. */
static char *format_commit(const struct store *store, bool whole, int64_t time_us, size_t *size)
{
	const struct map *keys = whole ? &store->entries : &store->undo;
	char *text = NULL, *now = must_format("%" PRId64, time_us);
	FILE *out = must_have(open_memstream(&text, size));

	if (whole)
		record_write_header(out, file_kind);
	if (whole && store->damage)
		record_write(out, &(struct record){{"damage", store->damage}, 2});
	for (const struct map_entry *entry = NULL; (entry = map_next(keys, entry));)
		record_write(out, &(struct record){
					  {"set", entry->key, store_get(store, entry->key)}, 3});
	record_write(out, &(struct record){{"commit", now}, 2});
	free(now);
	return must_have(fclose(out) == 0 ? text : NULL);
}

static bool write_commit(struct store *store, bool whole, struct error *err)
{
	const int64_t now = now_us();
	size_t size;
	char *text = format_commit(store, whole, now, &size);

	if (whole && store->file && !store->corrupt && !store->has_no_history)
		keep_past_file(store, now);

	const bool written = whole ? file_replace(store->path, text, size, err)
	                           : folder_append(store->path, text, size, true, err);

	free(text);
	return written;
}

static bool commit_locked(struct store *store, bool sets_damage, const char *new_damage,
                          struct error *err)
{
	exchange_all(store, &store->undo);

	const bool current = catch_up(store, err);

	exchange_all(store, &store->undo);
	if (!current || (store->corrupt && !keep_corrupt_file(store, err)))
		return false;

	const bool torn = store->committed != store->info.st_size;
	const bool slack = store->record_count > 2 * store->entries.count + SLACK_RECORDS;
	const bool whole = !store->file || store->corrupt || torn || slack || sets_damage;
	char *damage = store->damage;

	if (sets_damage)
		store->damage = must_strdup(new_damage);

	const bool written = write_commit(store, whole, err);

	if (sets_damage)
		take_damage(store, damage);
	if (!written)
		return false;
	release_all(store, &store->undo);
	marker_add(store->folder, store->name);
	return catch_up(store, err);
}

static bool commit(struct store *store, bool sets_damage, const char *new_damage, struct error *err)
{
	if (store->ending)
		return error_set(err, "cannot write %s: only a part of it was read", store->path);

	const int lock = folder_lock(store->folder, "store.lock", err);

	if (lock < 0)
		return false;

	const bool done = commit_locked(store, sets_damage, new_damage, err);

	close(lock);
	return done;
}

bool store_commit(struct store *store, struct error *err)
{
	return store->undo.count == 0 || commit(store, false, NULL, err);
}

bool store_set_damage(struct store *store, const char *why, struct error *err)
{
	return commit(store, true, why, err);
}

/* Reads a past or the present file into past. A file that cannot be read counts as empty. */
static void read_past(struct store *past, const char *path)
{
	free(past->path);
	past->path = must_strdup(path);
	read_whole(past, &(struct error){""});
}

void store_visit_history(const struct store *store, store_visitor *visit, void *context)
{
	struct store *past = store_create(store->folder, store->name);
	glob_t files = list_past_files(store);

	past->visit = visit;
	past->context = context;
	for (size_t i = 0; i < files.gl_pathc; i++)
		read_past(past, files.gl_pathv[i]);
	read_past(past, store->path);
	globfree(&files);
	store_destroy(past);
}

void store_rewind(struct store *store, int64_t time_us)
{
	struct store *past = store_create(store->folder, store->name);
	glob_t files = list_past_files(store);
	size_t at = 0;

	while (at < files.gl_pathc && replaced_at(files.gl_pathv[at]) <= time_us)
		at++;
	past->ignores_after = time_us;
	read_past(past, at < files.gl_pathc ? files.gl_pathv[at] : store->path);
	for (const struct map_entry *entry = map_next(&store->entries, NULL), *next; entry;
	     entry = next) {
		next = map_next(&store->entries, entry);
		if (!store_get(past, entry->key))
			store_set(store, entry->key, NULL);
	}
	for (const struct map_entry *entry = NULL; (entry = map_next(&past->entries, entry));)
		store_set(store, entry->key, entry->borrowed);
	globfree(&files);
	store_destroy(past);
}
