#include "plugins/decide/exception.h"

_Static_assert(MAX_JOB_PARTITIONS <= 64, "each of a job's partitions has a bit");

static struct exception_match match_row(const struct placement *place,
                                        const struct exception_row *row)
{
	struct exception_match match = {.row = row};

	for (uint32_t i = 0; i < place->partition_count; i++) {
		if (snapshot_bit(place->snap, row->own_bits, place->partitions[i]))
			match.own |= UINT64_C(1) << i;
		else if (!snapshot_bit(place->snap, row->allowed_bits, place->partitions[i]))
			match.barred |= UINT64_C(1) << i;
	}
	return match;
}

struct exception_match exception_match(const struct placement *place, const struct assoc_row *assoc,
                                       uint32_t qos)
{
	const struct rows rows = snapshot_profile(place->snap, assoc)->exception_qos;

	for (uint32_t i = 0; i < rows.count; i++) {
		const struct exception_row *row =
			snapshot_row(place->snap, TABLE_EXCEPTIONS, rows.first + i);

		if (row->original != qos)
			continue;

		const struct exception_match match = match_row(place, row);

		if (match.own && (row->lowers || !match.barred))
			return match;
	}
	return (struct exception_match){0};
}

uint32_t exception_qos(const struct placement *place, const struct assoc_row *assoc, uint32_t qos)
{
	const struct exception_match match = exception_match(place, assoc, qos);

	return match.row && !match.barred ? match.row->copy : qos;
}
