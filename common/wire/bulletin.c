#include "common/wire/bulletin.h"

#include <string.h>

/* Clients sleep 1 s, then 2 s, and so on. One that sleeps through its refusal begins a new wait,
 * sleeps through that one's too, and from Slurm 23.02 never gives up. */
int64_t bulletin_refusal_life_ms(uint32_t enroll_timeout)
{
	enum { LEAST_SLEEP_S = 8, MARGIN_S = 7 };
	int64_t longest_sleep = LEAST_SLEEP_S;

	while (longest_sleep * (longest_sleep + 1) / 2 < enroll_timeout)
		longest_sleep++;
	return (longest_sleep + MARGIN_S) * 1000;
}

static bool is_sound(const struct bulletin *bulletin, size_t size)
{
	if (size < sizeof(*bulletin) || bulletin->answer_count > MAX_ANSWERS ||
	    size != sizeof(*bulletin) + bulletin->answer_count * sizeof(struct answer))
		return false;
	for (size_t i = 0; i < bulletin->answer_count; i++)
		if (!memchr(bulletin->answers[i].text, '\0', MESSAGE_SIZE))
			return false;
	return memchr(bulletin->trouble, '\0', MESSAGE_SIZE) != NULL;
}

const struct bulletin *bulletin_check(const void *bytes, size_t size, struct error *err)
{
	if (is_sound(bytes, size))
		return bytes;
	error_set(err, "it sent a malformed heartbeat");
	return NULL;
}

const struct answer *bulletin_find(const struct bulletin *bulletin, ticket_t ticket, uint32_t uid)
{
	const struct answer *delay = NULL;

	for (size_t i = 0; bulletin && i < bulletin->answer_count; i++) {
		const struct answer *answer = &bulletin->answers[i];

		if (answer->uid == uid && answer->ticket == ticket)
			return answer;
		if (answer->uid == uid && answer->kind == ANSWER_DELAYED)
			delay = answer;
	}
	return delay;
}
