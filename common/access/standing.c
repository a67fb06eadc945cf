#include "common/access/standing.h"

#include <stdlib.h>
#include <string.h>

#include "common/access/blocked.h"
#include "common/access/lines.h"
#include "common/access/membership.h"
#include "common/base/text.h"

enum { NOTICE_S = 14 * 24 * 3600 };

const char *standing_name(enum standing_kind kind)
{
	static const char *const names[] = {
		[STANDING_BLOCKED] = "blocked", [STANDING_REMOVING] = "removing",
		[STANDING_CLOSED] = "closed",   [STANDING_LAPSED] = "lapsed",
		[STANDING_OVERDUE] = "overdue", [STANDING_DOUBTED] = "doubted",
	};

	return names[kind];
}

/* Takes the cause over. */
static void add(struct standings *standings, const struct site_assoc *assoc,
                enum standing_kind kind, char *cause)
{
	text_defuse(cause);
	*ARRAY_ADD(standings->items, standings->count) = (struct standing){assoc, kind, cause};
}

static void add_grant(struct standings *standings, const struct view *view,
                      const struct site_assoc *assoc, const struct grant_record *record, time_t now)
{
	const struct error cause = membership_cause(view, record);

	if (record->state == GRANT_LAPSED)
		add(standings, assoc,
		    view->settings.lapsed == LAPSED_CLOSE ? STANDING_CLOSED : STANDING_LAPSED,
		    must_format("lapsed: %s", cause.text));
	else if (membership_is_overdue(record, view, now))
		add(standings, assoc, STANDING_OVERDUE,
		    must_format("%s, says the name service; many at once wait for steward apply",
		                cause.text));
	else
		add(standings, assoc, STANDING_DOUBTED,
		    must_format("%s, says the name service; it lapses if that lasts for LapseAfter",
		                cause.text));
}

static int compare_alike(const struct standing *a, const struct standing *b)
{
	int order = strcmp(a->assoc->account, b->assoc->account);

	order = order ? order : COMPARE(a->kind, b->kind);
	return order ? order : strcmp(a->cause, b->cause);
}

static int by_account_and_cause(const void *left, const void *right)
{
	const struct standing *a = left, *b = right;
	const int order = compare_alike(a, b);

	return order ? order : COMPARE(a->assoc, b->assoc);
}

struct standings standings_find(const struct view *view, const struct site *site,
                                const struct store *owned, time_t now)
{
	struct standings standings = {0};
	struct removal_record removal;
	struct grant_record record;

	for (const struct site_assoc *assoc = site->assocs;
	     assoc < site->assocs + site->assoc_count; assoc++) {
		const struct text_rule *block = blocked_itself(view, assoc);

		if (block)
			add(&standings, assoc, STANDING_BLOCKED,
			    must_format("%s (%s:%u)", blocked_text(block).text, block->origin.file,
			                block->origin.line));
		if (!assoc->user)
			continue;
		if (removal_record_find(owned, assoc, &removal) && !removal_is_move(&removal))
			add(&standings, assoc, STANDING_REMOVING,
			    must_format("it goes once its jobs have ended, as %s asked",
			                removal.actor));
		else if (grant_record_find(owned, assoc, &record) && record.state != GRANT_HOLDS)
			add_grant(&standings, view, assoc, &record, now);
	}
	array_sort(standings.items, standings.count, sizeof(*standings.items),
	           by_account_and_cause);
	return standings;
}

void standings_clear(struct standings *standings)
{
	for (size_t i = 0; i < standings->count; i++)
		free(standings->items[i].cause);
	free(standings->items);
	*standings = (struct standings){0};
}

static void describe_run(const struct standing *run, size_t count, bool names_account,
                         size_t most_named, struct names *lines)
{
	struct names users = {0};
	size_t total = 0;

	for (size_t i = 0; i < count; i++)
		if ((!i || run[i].assoc->user != run[i - 1].assoc->user) && ++total <= most_named)
			names_add(&users, run[i].assoc->user ? run[i].assoc->user : "all");

	char *list = names_join_first(&users, total);

	names_add_line(lines, "%s%s%s (%s): %s", standing_name(run->kind),
	               names_account ? " in " : "", names_account ? run->assoc->account : "", list,
	               run->cause);
	free(list);
	names_clear(&users);
}

void standings_describe(const struct standings *standings, const char *account, size_t most_named,
                        struct names *lines)
{
	const struct standing *items = standings->items;

	for (size_t first = 0, end; first < standings->count; first = end) {
		end = first + 1;
		if (account && strcmp(items[first].assoc->account, account) != 0)
			continue;
		while (end < standings->count && compare_alike(&items[first], &items[end]) == 0)
			end++;
		describe_run(&items[first], end - first, !account, most_named, lines);
	}
}

void standings_ending_soon(const struct view *view, const char *account, time_t now,
                           struct names *lines)
{
	for (size_t i = 0; i < view->group_count; i++) {
		const struct group_rule *rule = &view->groups[i];
		const struct origin *origin = &rule->origin;
		/* A line with several partitions is several rules. */
		const bool is_repeat = i && rule[-1].origin.line == origin->line &&
		                       rule[-1].origin.file == origin->file;

		if (!is_repeat && day_end(origin->until) <= day_end(day_of(now + NOTICE_S)) &&
		    (!account || lines_find_any(rule, 1, account)))
			names_add_line(lines, "access for %s to account %s ends on %s (%s:%u)",
			               origin->subject, rule->account, day_text(origin->until).text,
			               origin->file, origin->line);
	}
}
