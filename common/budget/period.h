/* The time over which a budget is counted, by the local calendar. */
#ifndef STEWARD_PERIOD_H
#define STEWARD_PERIOD_H

#include "common/policy/budget_rules.h"

struct interval {
	time_t from, until; /* until is the first second after it, or 0 if it has no end */
};

/* The period that now lies in, or an allocation's dates, wherever now lies. */
struct interval period_of(const struct budget_rule *rule, time_t now);

/* The start of the day that is so many days after that of the moment. */
time_t midnight_of(time_t moment, int days);

#endif
