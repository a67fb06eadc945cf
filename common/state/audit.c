/* Changes and refusals rotate apart, so that no flood of refused jobs can push a change out. */
#include "common/state/audit.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/base/text.h"
#include "common/state/folder.h"
#include "common/state/record.h"

enum series { SERIES_CHANGES, SERIES_REFUSALS };
enum { AUDIT_FIELD_COUNT = 11 };

static const char file_kind[] = "audit";
static const char *const series_names[] = {"changes", "refusals"};

static const struct {
	const char *name;
	enum series series;
} kinds[] = {
	[AUDIT_CHANGED] = {"changed", SERIES_CHANGES},
	[AUDIT_ADDED] = {"added", SERIES_CHANGES},
	[AUDIT_REMOVED] = {"removed", SERIES_CHANGES},
	[AUDIT_BUDGET] = {"budget", SERIES_CHANGES},
	[AUDIT_REFUSED] = {"refused", SERIES_REFUSALS},
	[AUDIT_ADVISED] = {"advised", SERIES_REFUSALS},
	[AUDIT_SHADOWED] = {"shadowed", SERIES_REFUSALS},
};

const char *audit_kind_name(enum audit_kind kind)
{
	return kinds[kind].name;
}

/* Age 0 is the file being written. */
static char *path_of(const char *folder, enum series series, unsigned age)
{
	return age ? must_format("%s/audit-%s.log.%u", folder, series_names[series], age)
	           : must_format("%s/audit-%s.log", folder, series_names[series]);
}

static bool rotate(const char *folder, enum series series, struct error *err)
{
	bool done = true;

	for (unsigned age = AUDIT_FILE_COUNT - 1; done && age > 0; age--) {
		char *from = path_of(folder, series, age - 1), *to = path_of(folder, series, age);

		done = rename(from, to) == 0 || errno == ENOENT ||
		       error_set(err, "cannot write %s: %s", to, strerror(errno));
		free(from);
		free(to);
	}
	return done;
}

static bool start_file(const char *path, struct error *err)
{
	char *header = NULL;
	size_t size;
	FILE *out = must_have(open_memstream(&header, &size));

	record_write_header(out, file_kind);
	fclose(out);

	const bool done = file_replace(path, must_have(header), size, err);

	free(header);
	return done;
}

/* Leaves path a file of our format that ends with a whole line, and gives the room left in it. */
static bool prepare_file(const char *folder, enum series series, const char *path, size_t *room,
                         struct error *err)
{
	FILE *in = fopen(path, "re");

	*room = AUDIT_FILE_SIZE;
	if (!in)
		return errno == ENOENT
		               ? start_file(path, err)
		               : error_set(err, "cannot read %s: %s", path, strerror(errno));

	const enum header header = record_read_header(in, file_kind, path, err);
	const bool torn = fseeko(in, -1, SEEK_END) != 0 || getc(in) != '\n';
	const off_t size = ftello(in);

	fclose(in);
	if (header == HEADER_LATER)
		return false;
	if (header == HEADER_BROKEN || size >= AUDIT_FILE_SIZE)
		return rotate(folder, series, err) && start_file(path, err);
	*room -= (size_t)size;
	return !torn || folder_append(path, "\n", 1, false, err);
}

static bool append_lines(const char *folder, enum series series, const char *text, size_t size,
                         struct error *err)
{
	char *path = path_of(folder, series, 0);
	bool done = true;

	for (size_t room; size && (done = prepare_file(folder, series, path, &room, err));) {
		const char *last = size > room ? strchr(text + room - 1, '\n') : text + size - 1;
		const size_t part = (size_t)(last - text) + 1;

		done = folder_append(path, text, part, series == SERIES_CHANGES, err);
		if (!done)
			break;
		text += part;
		size -= part;
	}
	free(path);
	return done;
}

/* The first field is the microsecond of writing, by which the two series are merged again. */
static void write_record(FILE *out, const struct audit_record *record, const struct timespec *now)
{
	char written[24], time[24];

	snprintf(written, sizeof(written), "%" PRId64,
	         (int64_t)now->tv_sec * 1000000 + now->tv_nsec / 1000);
	snprintf(time, sizeof(time), "%" PRId64,
	         (int64_t)(record->time ? record->time : now->tv_sec));
	record_write(out,
	             &(struct record){{written, time, kinds[record->kind].name, record->user,
	                               record->account, record->partition, record->what,
	                               record->before, record->after, record->cause, record->actor},
	                              AUDIT_FIELD_COUNT});
}

static bool append_series(const char *folder, enum series series,
                          const struct audit_record *records, size_t count, struct error *err)
{
	char *text = NULL;
	size_t size;
	FILE *out = must_have(open_memstream(&text, &size));
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	for (size_t i = 0; i < count; i++)
		if (kinds[records[i].kind].series == series)
			write_record(out, &records[i], &now);
	fclose(out);

	const bool done = append_lines(folder, series, must_have(text), size, err);

	free(text);
	return done;
}

bool audit_append(const char *folder, const struct audit_record *records, size_t count,
                  struct error *err)
{
	if (!count)
		return true;

	const int lock = folder_lock(folder, "audit.lock", err);

	if (lock < 0)
		return false;

	const bool done = append_series(folder, SERIES_CHANGES, records, count, err) &&
	                  append_series(folder, SERIES_REFUSALS, records, count, err);

	close(lock);
	return done;
}

/* One series, as it stood when it was opened. */
struct reader {
	FILE *files[AUDIT_FILE_COUNT]; /* newest first */
	size_t file_count;
	ino_t oldest_inode;
	char *line;
	size_t room;
	bool has_record;
	uint64_t written;
	struct audit_record record;
};

static bool reader_add_file(struct reader *reader, const char *path, struct error *err)
{
	FILE *in = fopen(path, "re");
	struct stat info;

	if (!in)
		return errno == ENOENT ||
		       error_set(err, "cannot read %s: %s", path, strerror(errno));
	if (fstat(fileno(in), &info) != 0 || info.st_ino == reader->oldest_inode) {
		fclose(in);
		return true;
	}
	reader->oldest_inode = info.st_ino;
	reader->files[reader->file_count++] = in;
	return record_read_header(in, file_kind, path, err) != HEADER_LATER;
}

/* Newest first: a rotation meanwhile can then show us a file twice, but cannot hide one. */
static bool reader_open(struct reader *reader, const char *folder, enum series series,
                        struct error *err)
{
	bool opened = true;

	for (unsigned age = 0; opened && age < AUDIT_FILE_COUNT; age++) {
		char *path = path_of(folder, series, age);

		opened = reader_add_file(reader, path, err);
		free(path);
	}
	return opened;
}

static bool reader_take_line(struct reader *reader, size_t length)
{
	struct record line;
	const char *const *field = line.fields;
	uint64_t time;
	size_t kind = 0;

	if (!record_parse(reader->line, length, &line) || !field[0] || !field[1] || !field[2] ||
	    !text_to_number(field[0], &reader->written) || !text_to_number(field[1], &time))
		return false;
	while (kind < COUNT_OF(kinds) && strcmp(kinds[kind].name, field[2]) != 0)
		kind++;
	reader->record = (struct audit_record){
		.time = (time_t)time,
		.kind = (enum audit_kind)kind,
		.user = field[3],
		.account = field[4],
		.partition = field[5],
		.what = field[6],
		.before = field[7],
		.after = field[8],
		.cause = field[9],
		.actor = field[10],
	};
	return kind < COUNT_OF(kinds);
}

/* Skips torn lines. */
static void reader_advance(struct reader *reader)
{
	reader->has_record = false;
	while (!reader->has_record && reader->file_count) {
		FILE *in = reader->files[reader->file_count - 1];
		const ssize_t length = getline(&reader->line, &reader->room, in);

		if (length > 0) {
			reader->has_record = reader_take_line(reader, (size_t)length);
		} else {
			fclose(in);
			reader->file_count--;
		}
	}
}

static void reader_close(struct reader *reader)
{
	while (reader->file_count)
		fclose(reader->files[--reader->file_count]);
	free(reader->line);
}

static void merge(struct reader *a, struct reader *b, audit_visitor *visit, void *context)
{
	reader_advance(a);
	reader_advance(b);
	while (a->has_record || b->has_record) {
		struct reader *next =
			!b->has_record || (a->has_record && a->written <= b->written) ? a : b;

		visit(&next->record, context);
		reader_advance(next);
	}
}

bool audit_read(const char *folder, audit_visitor *visit, void *context, struct error *err)
{
	struct reader changes = {0}, refusals = {0};
	const bool opened = reader_open(&changes, folder, SERIES_CHANGES, err) &&
	                    reader_open(&refusals, folder, SERIES_REFUSALS, err);

	if (opened)
		merge(&changes, &refusals, visit, context);
	reader_close(&changes);
	reader_close(&refusals);
	return opened;
}
