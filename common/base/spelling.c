#include "common/base/spelling.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

size_t spelling_distance(struct span typed, struct span word)
{
	enum { LONGEST = 40 };
	const char *a = typed.start, *b = word.start;
	size_t cost[LONGEST + 1][LONGEST + 1];

	if (typed.length > LONGEST || word.length > LONGEST)
		return LONGEST;
	for (size_t i = 0; i <= LONGEST; i++)
		cost[i][0] = cost[0][i] = i;
	for (size_t i = 1; i <= typed.length; i++) {
		for (size_t j = 1; j <= word.length; j++) {
			const size_t added_or_dropped = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
			const size_t replaced =
				cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);

			cost[i][j] = MIN(added_or_dropped, replaced);
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
		}
	}
	return cost[typed.length][word.length];
}

const char *spelling_nearest(const struct map *known, const char *typed)
{
	size_t least = strlen(typed) / 3 + 2;
	const char *best = NULL;

	for (const struct map_entry *at = NULL; (at = map_next(known, at));) {
		const size_t distance = spelling_distance(span_of(typed), span_of(at->key));

		if (distance < least || (best && distance == least && strcmp(at->key, best) < 0)) {
			least = distance;
			best = at->key;
		}
	}
	return best;
}
