/* What a change in slurmdbd costs. One that touches only users' rows, as every enrollment does,
 * has those users read again and planned. Any other, and any doubt, has everything. */
#ifndef STEWARD_AGENT_NEWS_H
#define STEWARD_AGENT_NEWS_H

#include "tools/write/writer.h"

/* Whether it is about rows alone, many of them, and not only new ones. */
bool news_is_bulk(const struct txn_changes *news);

/* Tells the watcher what to read. True if a plan of the whole database could find work. */
bool news_follow(struct writer *writer, const struct txn_changes *news);

#endif
