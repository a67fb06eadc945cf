#include "common/budget/ledger.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/state/store.h"

#define DAY_HEAD "steward ledger 1\n"
#define DAY_END "end\n"
#define READ_AT "read"

enum {
	YEAR_S = 365 * 86400, /* what Slurm gives a job without a time limit */
	KEPT_S = 400 * 86400, /* so that a new budget for a year finds its days */
	LONGEST_OVERTIME_S = 86400,
	LARGEST_DAY_FILE = 256 << 20,
};

struct day {
	struct interval time;
	struct map sums; /* while it is read: by payer, a struct sums */
};

struct sums {
	struct sum {
		uint32_t tres_id;
		double seconds;
	} * items;
	size_t count;
};

struct ledger {
	char *folder;
	/* "CLUSTER JOB START" -> "END LIMIT SUSPENDED ASSOC FACTOR\tTRES\tPAYER" */
	struct store *runs;
	struct map running; /* the keys of the runs that this reading found running */
	time_t now, open_from, earliest;
	struct day *stored, *missing; /* oldest first */
	size_t stored_count, missing_count;
};

struct ledger *ledger_create(const char *state_folder)
{
	struct ledger *ledger = must_alloc(1, sizeof(*ledger));

	ledger->folder = must_format("%s/ledger", state_folder);
	ledger->runs = store_create(state_folder, "ledger-open");
	store_keep_no_history(ledger->runs);
	return ledger;
}

static void sums_destroy(void *sums)
{
	free(((struct sums *)sums)->items);
	free(sums);
}

static void forget_reading(struct ledger *ledger)
{
	while (ledger->missing_count)
		map_clear(&ledger->missing[--ledger->missing_count].sums, sums_destroy);
	map_clear(&ledger->running, NULL);
}

void ledger_destroy(struct ledger *ledger)
{
	if (!ledger)
		return;
	forget_reading(ledger);
	store_destroy(ledger->runs);
	free(ledger->stored);
	free(ledger->missing);
	free(ledger->folder);
	free(ledger);
}

/* Steps through "1=4,2=8000", which ends with the string or at a tab. */
static bool next_amount(const char **text, uint32_t *tres_id, double *amount)
{
	char *end;

	*tres_id = (uint32_t)strtoul(*text, &end, 10);
	if (**text == '\t' || *end != '=')
		return false;
	*amount = (double)strtoull(end + 1, &end, 10);
	*text = end + (*end == ',');
	return true;
}

double charge_amount(const struct charge *charge, uint32_t tres_id)
{
	const char *text = charge->tres;
	double amount;

	for (uint32_t id; next_amount(&text, &id, &amount);)
		if (id == tres_id)
			return amount;
	return 0;
}

static double weighted_seconds(const struct charge *charge, struct interval dates)
{
	const time_t until =
		dates.until ? MIN(dates.until, charge->time.until) : charge->time.until;
	const time_t from = MAX(dates.from, charge->time.from);

	return until > from ? (double)(until - from) * charge->weight : 0;
}

double charge_within(const struct charge *charge, uint32_t tres_id, struct interval dates)
{
	return weighted_seconds(charge, dates) * charge_amount(charge, tres_id);
}

/* A run that was running, and that slurmdbd no longer has, ends where it was last seen. */
static bool read_run(const struct ledger *ledger, const char *key, const char *value,
                     struct charge *charge)
{
	const char *tres = strchr(value, '\t'), *payer = tres ? strchr(tres + 1, '\t') : NULL;
	const char *start_text = strrchr(key, ' ');
	char *rest;

	if (!payer || !start_text)
		return false;

	const time_t start = strtoll(start_text, NULL, 10);
	time_t end = strtoll(value, &rest, 10);
	const double limit = (double)strtoll(rest, &rest, 10);
	const double suspended = (double)strtoll(rest, &rest, 10);
	const uint32_t assoc_id = (uint32_t)strtoul(rest, &rest, 10);
	const double factor = strtod(rest, NULL);
	const bool is_running = !end && map_find(&ledger->running, key);
	const char *read_at = end ? NULL : store_get(ledger->runs, READ_AT);

	if (!end)
		end = is_running || !read_at ? ledger->now : strtoll(read_at, NULL, 10);
	end = MAX(end, start);

	const double ran = MAX(0, (double)(end - start) - suspended);

	*charge = (struct charge){
		.payer = payer + 1,
		.tres = tres + 1,
		.time = {start, end},
		.weight = end > start ? factor * ran / (double)(end - start) : 0,
		.assoc_id = assoc_id,
		.factor = is_running ? factor : 0,
		.seconds_to_go = MAX(0, limit - ran),
	};
	return true;
}

static char *path_of(const struct ledger *ledger, struct interval time)
{
	return must_format("%s/%jd-%jd", ledger->folder, (intmax_t)time.from, (intmax_t)time.until);
}

static int by_time(const void *left, const void *right)
{
	const struct day *a = left, *b = right;

	return COMPARE(a->time.from, b->time.from);
}

static bool list_days(struct ledger *ledger, struct error *err)
{
	DIR *folder = opendir(ledger->folder);
	size_t kept = 0;

	ledger->stored_count = 0;
	if (!folder)
		return errno == ENOENT ||
		       error_set(err, "cannot read %s: %s", ledger->folder, strerror(errno));
	for (const struct dirent *entry; (entry = readdir(folder));) {
		char *rest;
		const time_t from = strtoll(entry->d_name, &rest, 10);
		const time_t until = *rest == '-' ? strtoll(rest + 1, &rest, 10) : 0;

		if (*rest || until <= from)
			continue;
		if (until < MIN(ledger->earliest, ledger->now - KEPT_S))
			unlinkat(dirfd(folder), entry->d_name, 0);
		else
			ARRAY_ADD(ledger->stored, ledger->stored_count)->time =
				(struct interval){from, until};
	}
	closedir(folder);
	/* Two programs may have cut one day differently. */
	array_sort(ledger->stored, ledger->stored_count, sizeof(struct day), by_time);
	for (size_t i = 0; i < ledger->stored_count; i++)
		if (!kept || ledger->stored[i].time.from >= ledger->stored[kept - 1].time.until)
			ledger->stored[kept++] = ledger->stored[i];
	ledger->stored_count = kept;
	return true;
}

static void note_missing(struct ledger *ledger, const struct balances *budgets, time_t from,
                         time_t until)
{
	for (time_t end; from < until; from = end) {
		end = MIN(until, midnight_of(from, 1));
		for (size_t i = 0; i < budgets->count; i++) {
			const struct interval dates = budgets->items[i].dates;

			end = dates.from > from ? MIN(end, dates.from) : end;
			end = dates.until > from ? MIN(end, dates.until) : end;
		}
		ARRAY_ADD(ledger->missing, ledger->missing_count)->time =
			(struct interval){from, end};
	}
}

bool ledger_begin(struct ledger *ledger, const struct balances *budgets, struct reading *reading,
                  struct error *err)
{
	forget_reading(ledger);
	ledger->now = ledger->earliest = reading->now;
	for (size_t i = 0; i < budgets->count; i++)
		ledger->earliest = MIN(ledger->earliest, MAX(budgets->items[i].dates.from, 1));
	if (!store_refresh(ledger->runs, err) || !list_days(ledger, err))
		return false;

	time_t covered = ledger->earliest;

	for (size_t i = 0; i < ledger->stored_count; i++) {
		note_missing(ledger, budgets, covered, ledger->stored[i].time.from);
		covered = MAX(covered, ledger->stored[i].time.until);
	}
	note_missing(ledger, budgets, covered, reading->open_from);
	ledger->open_from =
		MAX(reading->open_from,
	            ledger->stored_count ? ledger->stored[ledger->stored_count - 1].time.until : 0);
	reading->fills_days = ledger->missing_count > 0;
	if (reading->fills_days)
		reading->since = MIN(reading->since, ledger->missing->time.from);
	return true;
}

static void add_to_day(struct day *day, const struct charge *charge)
{
	const double seconds = weighted_seconds(charge, day->time);
	const char *text = charge->tres;
	double amount;

	if (seconds <= 0)
		return;

	struct map_entry *entry = map_add(&day->sums, charge->payer);
	struct sums *sums = entry->pointer ? entry->pointer : must_alloc(1, sizeof(*sums));

	entry->pointer = sums;
	for (uint32_t id; next_amount(&text, &id, &amount);) {
		size_t at = 0;

		while (at < sums->count && sums->items[at].tres_id != id)
			at++;
		if (at == sums->count)
			ARRAY_ADD(sums->items, sums->count)->tres_id = id;
		sums->items[at].seconds += amount * seconds;
	}
}

static int64_t time_limit_of(const struct job_run *run)
{
	return run->time_limit == COUNT_UNSET ? YEAR_S : run->time_limit * INT64_C(60);
}

/* slurmdbd has a run as unfinished if its end was lost, to a restore for instance. Then it ended
 * when the ledger says, or else at its time limit. */
static time_t end_of(const struct ledger *ledger, const struct job_run *run, const char *known)
{
	const time_t known_end = known ? strtoll(known, NULL, 10) : 0;
	const time_t latest = run->start_time + time_limit_of(run) + run->suspended_seconds;

	if (run->end_time || known_end)
		return run->end_time ? run->end_time : known_end;
	return ledger->now > latest + LONGEST_OVERTIME_S ? latest : 0;
}

void ledger_add(struct ledger *ledger, const struct job_run *run, const char *accounts,
                double usage_factor)
{
	char tres[1024] = "";
	struct charge charge;

	if (!run->start_time || !run->user)
		return;
	for (size_t i = 0; i < tres_set_count(run->allocated); i++)
		text_append(tres, sizeof(tres), "%s%" PRIu32 "=%" PRIu64, i ? "," : "",
		            run->allocated->items[i].id, run->allocated->items[i].amount);

	char *key = must_format("%s %" PRIu32 " %jd", run->cluster, run->job_id,
	                        (intmax_t)run->start_time);
	const char *known = store_get(ledger->runs, key);
	const time_t end = end_of(ledger, run, known);
	const char *known_end = known ? strchr(known, '\t') : NULL;
	const char *known_factor =
		known_end ? memrchr(known, ' ', (size_t)(known_end - known)) : NULL;
	char *value =
		must_format("%jd %" PRId64 " %" PRIu32 " %" PRIu32 " %.9g\t%s\t%s\t%s\t%s",
	                    (intmax_t)end, time_limit_of(run), run->suspended_seconds,
	                    run->assoc_id, known_factor ? strtod(known_factor, NULL) : usage_factor,
	                    tres, run->cluster, accounts, run->user);

	if (!end)
		map_add(&ledger->running, key);
	if (known || !end || end > ledger->open_from)
		store_set(ledger->runs, key, value);
	else if (read_run(ledger, key, value, &charge))
		for (size_t i = ledger->missing_count;
		     i-- && ledger->missing[i].time.until > run->start_time;)
			add_to_day(&ledger->missing[i], &charge);
	free(value);
	free(key);
}

static void add_open_runs(const struct ledger *ledger, struct day *day)
{
	const struct map *runs = store_entries(ledger->runs);
	struct charge charge;

	for (const struct map_entry *run = NULL; (run = map_next(runs, run));) {
		const char *start = strrchr(run->key, ' ');

		if (start && strtoll(start, NULL, 10) < day->time.until &&
		    read_run(ledger, run->key, run->borrowed, &charge))
			add_to_day(day, &charge);
	}
}

static bool store_day(const struct ledger *ledger, const struct day *day, struct error *err)
{
	char *path = path_of(ledger, day->time), *text = NULL;
	size_t size = 0;
	FILE *out = must_have(open_memstream(&text, &size));

	fputs(DAY_HEAD, out);
	for (const struct map_entry *entry = NULL; (entry = map_next(&day->sums, entry));) {
		const struct sums *sums = entry->pointer;

		for (size_t i = 0; i < sums->count; i++)
			fprintf(out, "%s%" PRIu32 "=%lld", i ? "," : "", sums->items[i].tres_id,
			        llround(sums->items[i].seconds));
		fprintf(out, "\t%s\n", entry->key);
	}
	fputs(DAY_END, out);
	fclose(out);
	mkdir(ledger->folder, S_IRWXU);

	const bool stored = access(path, F_OK) == 0 || file_replace(path, text, size, err);

	free(text);
	free(path);
	return stored;
}

bool ledger_advance(struct ledger *ledger, time_t position, struct error *err)
{
	/* Days without a job share a file, since an allocation may begin years before the first. */
	struct day idle = {0};
	bool done = true;

	while (done && ledger->missing_count &&
	       ledger->missing[ledger->missing_count - 1].time.from >= position) {
		struct day *day = &ledger->missing[--ledger->missing_count];

		add_open_runs(ledger, day);
		if (idle.time.until && (day->sums.count || day->time.until != idle.time.from)) {
			done = store_day(ledger, &idle, err);
			idle.time.until = 0;
		}
		if (day->sums.count)
			done = done && store_day(ledger, day, err);
		else
			idle.time = (struct interval){day->time.from,
			                              MAX(day->time.until, idle.time.until)};
		map_clear(&day->sums, sums_destroy);
	}
	return done && (!idle.time.until || store_day(ledger, &idle, err));
}

bool ledger_finish(struct ledger *ledger, bool saves, struct error *err)
{
	const struct map *runs = store_entries(ledger->runs);
	struct names closed = {0};
	char minute[24] = "";

	if (!ledger_advance(ledger, 0, err) || !list_days(ledger, err))
		return false;
	if (!saves)
		return true;
	for (const struct map_entry *run = NULL; (run = map_next(runs, run));) {
		const time_t end = strtoll(run->borrowed, NULL, 10);

		if (strcmp(run->key, READ_AT) != 0 &&
		    (end ? end <= ledger->open_from : !map_find(&ledger->running, run->key)))
			names_add(&closed, run->key);
	}
	for (size_t i = 0; i < closed.count; i++) {
		const char *value = store_get(ledger->runs, closed.items[i]);
		struct charge charge;
		char *ended = NULL;

		if (read_run(ledger, closed.items[i], value, &charge) &&
		    charge.time.until > ledger->open_from)
			ended = must_format("%jd%s", (intmax_t)charge.time.until,
			                    strchr(value, ' '));
		store_set(ledger->runs, closed.items[i], ended);
		free(ended);
	}
	names_clear(&closed);
	text_append(minute, sizeof(minute), "%jd", (intmax_t)(ledger->now - ledger->now % 60));
	if (ledger->running.count)
		store_set(ledger->runs, READ_AT, minute);
	return store_commit(ledger->runs, err);
}

void ledger_visit_open(const struct ledger *ledger, charge_visitor *visit, void *context)
{
	const struct map *runs = store_entries(ledger->runs);
	struct charge charge;

	for (const struct map_entry *run = NULL; (run = map_next(runs, run));) {
		if (!read_run(ledger, run->key, run->borrowed, &charge))
			continue;
		charge.time.from = MAX(charge.time.from, ledger->open_from);
		visit(&charge, context);
	}
}

static bool visit_day(const char *path, struct interval time, charge_visitor *visit, void *context,
                      struct error *err)
{
	size_t size = 0;
	char *text = file_read(path, LARGEST_DAY_FILE, &size, err);

	if (!text)
		return false;
	if (size < strlen(DAY_HEAD DAY_END) || strlen(text) != size ||
	    strncmp(text, DAY_HEAD, strlen(DAY_HEAD)) != 0 ||
	    strcmp(text + size - strlen("\n" DAY_END), "\n" DAY_END) != 0) {
		free(text);
		unlink(path);
		return error_set(err, "%s was damaged, and is read anew from slurmdbd", path);
	}
	for (char *rest = text + strlen(DAY_HEAD), *line; (line = strsep(&rest, "\n"));) {
		const char *payer = strchr(line, '\t');

		if (payer)
			visit(&(struct charge){.payer = payer + 1,
			                       .tres = line,
			                       .time = time,
			                       .weight = 1 / (double)(time.until - time.from)},
			      context);
	}
	free(text);
	return true;
}

bool ledger_visit_closed(const struct ledger *ledger, charge_visitor *visit, void *context,
                         struct error *err)
{
	bool done = true;

	for (size_t i = 0; done && i < ledger->stored_count; i++) {
		char *path = path_of(ledger, ledger->stored[i].time);

		done = ledger->stored[i].time.until <= ledger->earliest ||
		       visit_day(path, ledger->stored[i].time, visit, context, err);
		free(path);
	}
	return done;
}

uint64_t ledger_closed_digest(const struct ledger *ledger)
{
	uint64_t digest = HASH_SEED;

	for (size_t i = 0; i < ledger->stored_count; i++)
		if (ledger->stored[i].time.until > ledger->earliest)
			digest = hash_bytes(digest, &ledger->stored[i].time,
			                    sizeof(struct interval));
	return digest;
}
