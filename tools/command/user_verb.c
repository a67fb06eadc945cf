#include "tools/command/user_verb.h"

#include "common/base/clock.h"
#include "tools/report/output.h"

bool user_verb_gather(const struct invocation *call, size_t first_operand, struct user_list *users)
{
	const char *path = verb_option(call, "file");
	struct error err;

	for (size_t i = first_operand; i < call->operand_count; i++)
		user_list_add(users, call->operands[i]);
	if (path && !user_list_read(users, path, &err)) {
		verb_failed("%s", err.text);
		return false;
	}
	return true;
}

bool user_verb_may_run(const struct invocation *call, const struct admin_context *context,
                       bool *dry_run)
{
	const enum mode mode = context->view->settings.mode;

	*dry_run = verb_option(call, "dry-run") || mode == MODE_SHADOW;
	if (mode == MODE_SHADOW)
		output_line(stderr, "steward: the policy has Mode=shadow, so nothing is changed");
	if (mode == MODE_OFF)
		verb_failed("the policy has Mode=off on %s", context->config->cluster);
	return mode != MODE_OFF;
}

void user_verb_rest(int64_t began)
{
	enum { LEAST_MS = 4 * WRITER_RETRY_MS, MOST_MS = 1000 };
	const int64_t rest = LEAST_MS + (clock_ms() - began) / 4;

	clock_sleep_ms(rest < MOST_MS ? rest : MOST_MS);
}
