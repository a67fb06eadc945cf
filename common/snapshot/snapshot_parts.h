/* The parts of a snapshot, as snapshot_build.c puts them together. */
#ifndef STEWARD_SNAPSHOT_PARTS_H
#define STEWARD_SNAPSHOT_PARTS_H

#include "common/caps/exceptions.h"
#include "common/policy/view.h"
#include "common/site/site.h"
#include "common/snapshot/packer.h"

/* snapshot_caps.c */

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

/* snapshot_exceptions.c */

struct packed_exceptions {
	struct rows
		*by_assoc;    /* rows of TABLE_EXCEPTIONS, by the index of the site's association */
	uint32_t *user_flags; /* likewise */
	const struct exception **by_qos; /* what each copy is to carry, or NULL */
};

/* totals are of a site from slurmctld, with its layout. The result must not outlive them. */
struct packed_exceptions exceptions_pack(struct packer *packer, struct totals *totals);
void packed_exceptions_clear(struct packed_exceptions *packed);

/* snapshot_budgets.c */

/* An account's rows include the budgets of the accounts above it. */
struct rows budgets_pack_account(struct packer *packer, const struct site *site,
                                 const struct site_assoc *account);
struct rows budgets_pack_user(struct packer *packer, const struct site *site, const char *user);

/* snapshot_layout.c */

/* Also fills in the settings that name a row. */
void layout_pack(struct caps_packer *caps, const struct packed_exceptions *exception_qos,
                 struct snapshot_settings *settings);

/* ROW_NONE if there is none. */
uint32_t layout_qos(const struct site *site, const char *name);

#endif
