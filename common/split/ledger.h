/* What the hook and the agent tell each other under CapScope=user. Both run on one host, so the
 * structs go as they are, and times are those of clock_ms. */
#ifndef STEWARD_LEDGER_H
#define STEWARD_LEDGER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	/* The longest that a job is taken to need from the hook to slurmctld's own counts. */
	LEDGER_GRACE_MS = 1500,
	LEDGER_LIFE_MS = 5000,
	/* The longest that a job is put off. Clients come back after 1, 3, 6 and 10 s. */
	PUT_OFF_SECONDS = 10,
	SEAT_KEY_BITS = 24,
};

/* Ends the AdminComment of a job that was given a begin time, for the agent to lift. */
#define PUT_OFF_NOTE "waits until the cap is divided"

/* Tells one user's associations apart. Never 0. partition may be NULL. */
uint32_t seat_key(const char *account, const char *partition);

enum knock_kind {
	KNOCK_PASSED,
	KNOCK_CLAIMS,   /* a job will come, or come again */
	KNOCK_DEFERRED, /* the same, and it has a begin time to lift */
	KNOCK_WINDOW,   /* the same, and DenyOnLimit would hold its share against it */
	KNOCK_UPDATED,  /* one of the user's jobs; the key says nothing */
	/* As KNOCK_WINDOW, for a job that Slurm would refuse in a closed association too. */
	KNOCK_OPEN_WINDOW,
	/* As KNOCK_CLAIMS, and a window must last while a later component waits for its own. */
	KNOCK_COMPONENT,
};

struct knock {
	int64_t at;
	uint32_t kind, uid, key;
	char user[132];
};

enum seat_flag {
	SEAT_HOLDS = 1 << 0,    /* the one association that has work */
	SEAT_DIVIDED = 1 << 1,  /* part of a split */
	SEAT_ADMITTED = 1 << 2, /* and its jobs pass */
	SEAT_LACKS_GRES = 1 << 3,
	SEAT_LACKS_OTHER = 1 << 4, /* less than its full value of a TRES other than CPUs and GRES */
	SEAT_CLOSED = 1 << 5,
	SEAT_LEFT_OPEN = 1 << 6, /* in a window without being closed, so the cap does not hold */
};

struct ledger_seat {
	uint32_t uid, key, flags;
	uint32_t cpus; /* its share; UINT32_MAX if that is its full value */
};

struct ledger {
	int64_t issued_at;
	/* It accounts for each job that passed before these times: with a knock, and without. */
	int64_t as_of, swept_at;
	uint32_t can_divide; /* slurmdbd and the state folder are well */
	uint32_t seat_count;
	struct ledger_seat seats[]; /* sorted by uid */
};

/* The bytes as a ledger, or NULL. */
const struct ledger *ledger_check(const void *bytes, size_t size);

const struct ledger_seat *ledger_seats_of(const struct ledger *ledger, uint32_t uid, size_t *count);

#endif
