/* Any text is refused with clean messages, or gives a policy that survives printing and storing. */
#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/base/text.h"
#include "common/policy/view.h"
#include "tests/fuzz/fuzz.h"

static char *printed(const struct policy *policy)
{
	char *text = NULL;
	size_t size = 0;
	FILE *out = must_have(open_memstream(&text, &size));

	policy_print(policy, out);
	fclose(out);
	return text;
}

/* Takes the policy. */
static void check_prints_as(struct policy *policy, const char *expected)
{
	assert(policy);

	char *text = printed(policy);

	assert(strcmp(text, expected) == 0);
	free(text);
	policy_destroy(policy);
}

static void check_view(const struct policy *policy, const char *cluster, day_t day)
{
	struct view *view = view_create(policy, cluster, day);

	for (size_t i = 0; i < view->users.count; i++)
		assert(rules_find(&view->users, view->users.items[i].name) ==
		       &view->users.items[i]);
	for (size_t i = 0; i < view->accounts.count; i++) {
		size_t steps = 0;

		for (const struct rules *account = &view->accounts.items[i];
		     account && account->parent.text; steps++) {
			assert(steps < view->accounts.count);
			account = rules_find(&view->accounts, account->parent.text);
		}
	}
	view_destroy(view);
}

static void check_policy(const struct policy *policy)
{
	struct names errors = {0};
	char *text = printed(policy);
	size_t size;
	const char *packed = policy_packed(policy, &size);

	check_prints_as(policy_parse("printed", text, strlen(text), &errors), text);
	check_prints_as(policy_unpack(packed, size, &errors), text);
	check_view(policy, "accel", 20270131);
	check_view(policy, "a", 20280301);
	free(text);
}

static void check_message(const char *message)
{
	char *defused = must_strdup(message);

	text_defuse(defused);
	assert(strcmp(defused, message) == 0);
	assert(strncmp(message, "f:", 2) == 0 && message[2] >= '1' && message[2] <= '9');
	free(defused);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct names errors = {0};
	struct policy *policy = policy_parse("f", (const char *)data, size, &errors);

	assert(!policy == (errors.count > 0));
	if (policy)
		check_policy(policy);
	for (size_t i = 0; i < errors.count; i++)
		check_message(errors.items[i]);
	policy_destroy(policy);
	names_clear(&errors);
	return 0;
}
