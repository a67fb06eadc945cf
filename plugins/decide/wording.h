/* The parts of what the hook and "steward explain" say about accounts. Each function appends to a
 * buffer of MESSAGE_SIZE. */
#ifndef STEWARD_WORDING_H
#define STEWARD_WORDING_H

#include "plugins/decide/choice.h"
#include "plugins/decide/verdict.h"

#define SAY(message, ...) text_append((message), MESSAGE_SIZE, __VA_ARGS__)

/* "partition amd", "partitions std,amd". */
void say_partitions(char *message, const struct placement *place);

/* Why the account has no full access, as a clause: "account a cannot use partition amd". */
void say_fault(char *message, const struct placement *place, const char *account,
               enum access access);

/* The accounts with full access, with commas. False, and nothing said, if there is none. */
bool say_valid_accounts(char *message, const struct placement *place);

/* The next step: the accounts and options that would work, or else whom to ask. The options keep
 * the preferred account, which may be ROW_NONE, where they can. */
void say_way_out(char *message, const struct placement *place, uint32_t preferred);
void say_contact(char *message, const struct snapshot *snap);

#endif
