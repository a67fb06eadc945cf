#include "common/budget/wording.h"

#include <sys/param.h>

#include "common/base/text.h"

struct day_text from_text(time_t from)
{
	return day_text(from == midnight_of(from, 0) ? day_of(from) : minute_of(from));
}

struct day_text until_text(time_t until)
{
	return day_text(until == midnight_of(until, 0) ? day_of(until - 1) : minute_of(until));
}

struct label balance_subject(const struct balance *balance)
{
	return label_of("%s %s", balance->user ? "user" : "account",
	                balance->user ? balance->user : balance->account);
}

struct label balance_source(const struct balance *balance)
{
	return label_of("%s:%u", balance->origin.file, balance->origin.line);
}

struct label balance_text(const struct balance *balance, bool shows_use)
{
	struct label label = {""};
	char *text = label.text;
	const size_t size = sizeof(label.text);

	text_append(text, size, "the %s of %s ", balance->period ? "budget" : "allocation",
	            balance_subject(balance).text);
	if (balance->state == BUDGET_TO_COME) {
		text_append(text, size, "begins on %s, with %s %s hours",
		            from_text(balance->dates.from).text,
		            hours_text((int64_t)balance->granted).text, balance->tres);
	} else if (balance->state == BUDGET_ENDED) {
		text_append(text, size, "ended on %s", until_text(balance->dates.until).text);
	} else if (!shows_use) {
		text_append(text, size, "is %s %s hours",
		            hours_text((int64_t)balance->granted).text, balance->tres);
		if (balance->dates.until)
			text_append(text, size, " until %s", until_text(balance->dates.until).text);
		text_append(text, size, ", and PrivateData hides what is left");
	} else {
		text_append(text, size, "has %s of %s %s hours left",
		            hours_text(MAX(balance_left(balance), 0)).text,
		            hours_text((int64_t)balance->granted).text, balance->tres);
		if (balance->dates.until)
			text_append(text, size, " until %s", until_text(balance->dates.until).text);
		if (balance->booked)
			text_append(text, size, " (running jobs have booked %s)",
			            hours_text((int64_t)balance->booked).text);
		if (balance_is_demoted(balance))
			text_append(text, size, ", so its jobs wait behind all others");
	}
	return label;
}
