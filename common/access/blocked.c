#include "common/access/blocked.h"

#include <string.h>

static bool has_block(const struct rules *rules)
{
	return rules && rules->blocked.text;
}

bool blocked_any(const struct view *view)
{
	return view_any_rules(view, has_block);
}

const struct text_rule *blocked_itself(const struct view *view, const struct site_assoc *row)
{
	const struct rules *rules = row->user ? rules_find(&view->users, row->user)
	                                      : rules_find(&view->accounts, row->account);

	return has_block(rules) ? &rules->blocked : NULL;
}

const struct text_rule *blocked_by(const struct view *view, const struct site *site,
                                   const struct site_assoc *row)
{
	const struct text_rule *rule = NULL;

	for (size_t depth = 0; row && !rule && depth <= site->account_count; depth++) {
		rule = blocked_itself(view, row);
		row = site_parent(site, row);
	}
	return rule;
}

struct error blocked_text(const struct text_rule *rule)
{
	const day_t until = rule->origin.until;
	const size_t length = strlen(rule->text);
	struct error text;

	/* Without the reason's full stop, since a sentence may go on after it. */
	error_set(&text, "%s is blocked%s%s: %.*s", rule->origin.subject, until ? " until " : "",
	          until ? day_text(until).text : "",
	          (int)(length - (length && rule->text[length - 1] == '.')), rule->text);
	return text;
}
