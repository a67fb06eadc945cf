/* The record of splits: for each value that a split steers, what it is otherwise. An entry is
 * committed before its value is written, and changed only under the writer's lock. */
#ifndef STEWARD_SPLIT_RECORD_H
#define STEWARD_SPLIT_RECORD_H

#include "common/site/setting.h"
#include "common/site/site.h"
#include "common/state/store.h"

/* Any amount may be AMOUNT_UNSET. */
struct split_entry {
	const char *user;
	uint32_t assoc_id;
	enum field field; /* GrpTRES, or GrpJobs and MaxJobs of an association that is closed */
	uint32_t tres_id;
	uint64_t full;
	uint64_t before, intended; /* equal once slurmctld was seen to have the second */
};

/* Sorted by user. A zeroed list is empty. */
struct split_entries {
	struct split_entry *items;
	size_t count;
	struct arena names;
};

struct store *split_record_create(const char *state_folder);
bool split_record_exists(const char *state_folder);
/* The same, or it has been lost. False where no cap was ever divided. */
bool split_record_was_made(const char *state_folder);

/* Fills in the amounts of an entry that names its row, field and TRES. False if there is none. */
bool split_record_get(const struct store *record, struct split_entry *entry);
void split_record_put(struct store *record, const struct split_entry *entry);
void split_record_drop(struct store *record, const struct split_entry *entry);

struct split_entries split_record_list(const struct store *record);
/* The same from the disk, or none if the record cannot be read. */
struct split_entries split_record_read(const char *state_folder);
void split_entries_clear(struct split_entries *entries);

const struct split_entry *split_entries_of(const struct split_entries *entries, const char *user,
                                           size_t *count);

enum site_source { FROM_DATABASE, FROM_CONTROLLER };

/* Gives the site's rows their full values. */
void split_entries_overlay(const struct split_entries *entries, struct site *site,
                           enum site_source source);

/* For a site that was loaded without the writer's lock, while a split may have begun or ended.
 * earlier was read before the site, and is cleared. Passes on site, which may be NULL. */
struct site *split_record_overlay(const char *state_folder, struct split_entries *earlier,
                                  struct site *site, enum site_source source);

#endif
