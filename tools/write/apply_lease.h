/* While "steward apply" is at work, the agent leaves the limits to it: both would plan, read and
 * wait for the same rows. A claim lapses unless it is renewed, so a command that is killed,
 * suspended or stuck at its terminal does not hold the agent up. It only saves work, since the
 * writer's lock keeps the two apart, so its failures are not reported. */
#ifndef STEWARD_APPLY_LEASE_H
#define STEWARD_APPLY_LEASE_H

#include <stdbool.h>

/* A claim is renewed between batches, so it lasts longer while the writer's lock is held: on Slurm
 * 22.05, slurmdbd can take most of a minute over one batch of new accounts. */
enum { APPLY_LEASE_MS = 3000, APPLY_BATCH_MS = 60000 };

/* Claims or renews. */
void apply_lease_renew(const char *state_folder);
void apply_lease_release(const char *state_folder);
bool apply_lease_is_held(const char *state_folder);

#endif
