/* A state file: text keys and values that survive a crash. Several processes may have it open,
 * and each thread opens its own. The file starts with a format version. Changes are appended, a
 * torn last record is ignored, and the file is replaced atomically when it has grown slack. */
#ifndef STEWARD_STORE_H
#define STEWARD_STORE_H

#include <stdint.h>

#include "common/base/error.h"
#include "common/base/map.h"

struct store;

/* Touches no file: call store_refresh. */
struct store *store_create(const char *folder, const char *name);
void store_destroy(struct store *store);
/* For a store that changes too much to remember its commits. */
void store_keep_no_history(struct store *store);
/* For a reader who needs little of a large store: it passes over each key that does not end in this
 * text, whatever the case. Such a store takes no commit. */
void store_keep_only(struct store *store, const char *ending);

/* Takes in what others have committed, and drops changes of ours that were not. A missing file is
 * an empty store. A file from a later release is an error, and stays as it is. */
bool store_refresh(struct store *store, struct error *err);

/* NULL if absent. Holds until the next change or refresh. */
const char *store_get(const struct store *store, const char *key);
/* For walking; each entry's borrowed is its value. */
const struct map *store_entries(const struct store *store);
/* The same only while the entries are, which saves walking them again. Above 0 after a refresh. */
uint64_t store_version(const struct store *store);

/* A NULL value removes the key. Setting what already stands costs nothing. */
void store_set(struct store *store, const char *key, const char *value);
/* All changes or none: on disk when this returns true, and still waiting when it does not. A
 * corrupt file is first kept under another name. */
bool store_commit(struct store *store, struct error *err);

/* Makes the changes that wait in from in to as well, where they outlast a refresh of from. */
void store_copy_changes(struct store *to, const struct store *from);

/* Why records may be missing: the file was corrupt, or existed once and is gone. Else NULL. It
 * lasts, across processes, until store_set_damage commits another cause, or NULL. */
const char *store_damage(const struct store *store);
bool store_set_damage(struct store *store, const char *why, struct error *err);

/* A store remembers its commits of the last 90 days, with their times in microseconds since 1970.
 * The visitor gets the store as each of them left it, oldest first. */
typedef void store_visitor(const struct store *then, int64_t time_us, void *context);
void store_visit_history(const struct store *store, store_visitor *visit, void *context);
/* Sets each key as it was at that time, which is above 0; before its history, the store was empty.
 * The caller commits. */
void store_rewind(struct store *store, int64_t time_us);

#endif
