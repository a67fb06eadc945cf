/* The snapshot's limits that one job can exceed by itself. The hook judges by the value that Slurm
 * enforces, and only where the policy asks for a limit. The other limits are there because they
 * can replace the policy's, decide a job's default time, or spoil the advice in a refusal. */
#ifndef STEWARD_SNAPSHOT_CAPS_H
#define STEWARD_SNAPSHOT_CAPS_H

#include "common/caps/exceptions.h"
#include "common/snapshot/snapshot.h"

struct caps_packer {
	struct packer *packer;
	struct totals *totals; /* of a site from slurmctld, with its layout */
	bool is_applied;       /* else a value that differs from the policy's may be on its way */
	uint32_t flags;        /* for the snapshot, by what was packed */
};

struct rows caps_pack_user(struct caps_packer *caps, const struct site_assoc *assoc,
                           const struct user_limits *limits);
struct rows caps_pack_account(struct caps_packer *caps, const struct site_assoc *account);

/* wanted is the exception that the QOS is a copy for, or NULL. */
struct rows caps_pack_qos(struct caps_packer *caps, const struct site_qos *qos,
                          const struct exception *wanted);

/* A hash of the association's limits, by which users with equal limits share one profile. */
uint64_t caps_digest(const struct site_assoc *assoc);

#endif
