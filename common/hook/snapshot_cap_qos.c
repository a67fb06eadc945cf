#include "common/hook/snapshot_cap_qos.h"

#include <stdlib.h>

#include "common/plan/cap_qos.h"

static struct rows pack_row(struct packer *packer, struct totals *totals, struct user_totals *user,
                            size_t row)
{
	const struct site_qos *all = totals->site->qos;
	struct cap_qos_row *copies = must_alloc(user->job_qos_count, sizeof(*copies));
	size_t count = 0;

	for (size_t i = 0; i < user->job_qos_count; i++) {
		const struct site_qos *copy =
			cap_qos_in_effect(totals, user, row, user->job_qos[i]);

		if (copy)
			copies[count++] = (struct cap_qos_row){(uint32_t)(user->job_qos[i] - all),
			                                       (uint32_t)(copy - all)};
	}

	const struct rows rows =
		count ? packer_share(packer, TABLE_CAP_QOS, copies, count) : (struct rows){0};

	free(copies);
	return rows;
}

/* Whether a job that changes its association may have to change its QOS. */
static bool is_unlike(struct totals *totals, struct user_totals *user)
{
	for (size_t i = 0; i < user->job_qos_count; i++) {
		const struct site_qos *original = user->job_qos[i], *first = NULL;

		for (size_t row = 0; row < user->count; row++) {
			if (!totals_row_holds(totals, &user->rows[row], original))
				continue;

			const struct site_qos *copy =
				cap_qos_in_effect(totals, user, row, original);

			if (first && first != (copy ? copy : original))
				return true;
			first = copy ? copy : original;
		}
	}
	return false;
}

static bool lists_cap_qos(const struct site_assoc *rows, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (rows[i].cap_qos)
			return true;
	return false;
}

struct packed_cap_qos cap_qos_pack(struct packer *packer, const struct site *site,
                                   const struct view *view)
{
	const struct packed_cap_qos packed = {must_alloc(site->assoc_count, sizeof(struct rows)),
	                                      must_alloc(site->assoc_count, sizeof(bool))};
	struct totals *totals = totals_create(view, site, site, totals_hook_acts(view, site));

	for (size_t first = site->account_count, count; first < site->assoc_count; first += count) {
		count = site_rows_of_user(site, first);
		if (!lists_cap_qos(&site->assocs[first], count))
			continue;

		struct user_totals *user = totals_of_user(totals, &site->assocs[first], count);
		const size_t alike = (size_t)(user->rows - site->assocs);
		const bool unlike =
			alike == first ? is_unlike(totals, user) : packed.is_unlike[alike];

		for (size_t i = 0; i < count; i++) {
			packed.by_assoc[first + i] = alike == first
			                                     ? pack_row(packer, totals, user, i)
			                                     : packed.by_assoc[alike + i];
			packed.is_unlike[first + i] = unlike;
		}
	}
	totals_destroy(totals);
	return packed;
}

void packed_cap_qos_clear(struct packed_cap_qos *packed)
{
	free(packed->by_assoc);
	free(packed->is_unlike);
	*packed = (struct packed_cap_qos){0};
}
