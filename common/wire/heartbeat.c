#include "common/wire/heartbeat.h"

#include <string.h>

/* Between retries a client sleeps 1 s, then 2 s, and so on. If its refusal expired during a sleep,
 * its next retry would begin a new wait, and so on for ever: from Slurm 23.02 it never gives up. So
 * a refusal must outlast the longest sleep that can begin within EnrollTimeout. */
int64_t heartbeat_refusal_life_ms(uint32_t enroll_timeout)
{
	enum { LEAST_SLEEP_S = 8, MARGIN_S = 7 };
	int64_t longest_sleep = LEAST_SLEEP_S;

	while (longest_sleep * (longest_sleep + 1) / 2 < enroll_timeout)
		longest_sleep++;
	return (longest_sleep + MARGIN_S) * 1000;
}

static bool is_sound(const struct heartbeat *heartbeat, size_t size)
{
	if (size < sizeof(*heartbeat) || heartbeat->answer_count > MAX_ANSWERS ||
	    size != sizeof(*heartbeat) + heartbeat->answer_count * sizeof(struct answer))
		return false;
	for (size_t i = 0; i < heartbeat->answer_count; i++)
		if (!memchr(heartbeat->answers[i].text, '\0', MESSAGE_SIZE))
			return false;
	return memchr(heartbeat->trouble, '\0', MESSAGE_SIZE) != NULL;
}

const struct heartbeat *heartbeat_check(const void *bytes, size_t size, struct error *err)
{
	if (is_sound(bytes, size))
		return bytes;
	error_set(err, "it sent a malformed heartbeat");
	return NULL;
}

const struct answer *heartbeat_find(const struct heartbeat *heartbeat, wait_id_t wait_id,
                                    uint32_t uid)
{
	const struct answer *delay = NULL;

	for (size_t i = 0; heartbeat && i < heartbeat->answer_count; i++) {
		const struct answer *answer = &heartbeat->answers[i];

		if (answer->uid == uid && answer->wait_id == wait_id)
			return answer;
		if (answer->uid == uid && answer->kind == ANSWER_DELAYED)
			delay = answer;
	}
	return delay;
}

bool heartbeat_has_backlog(const struct heartbeat *heartbeat, uint32_t uid, int64_t now)
{
	if (!heartbeat || now >= heartbeat->backlog_until)
		return false;
	/* A user on whom the name service hangs is in no queue. */
	for (size_t i = 0; i < heartbeat->answer_count; i++)
		if (heartbeat->answers[i].uid == uid &&
		    heartbeat->answers[i].kind == ANSWER_DELAYED)
			return false;
	return true;
}
