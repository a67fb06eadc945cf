/* Proves that every offset and index in a snapshot stays inside it, before any reader sees it. */
#include "common/site/field.h"
#include "common/snapshot/snapshot.h"

enum link_kind { LINK_ROW, LINK_ROW_OR_NONE, LINK_ROWS };

/* A field that points into a table. */
struct link {
	enum snapshot_table from;
	uint32_t offset;
	enum link_kind kind;
	enum snapshot_table to;
};

#define LINK(from, row, field, kind, to)                                                           \
	{                                                                                          \
		TABLE_##from, offsetof(struct row, field), LINK_##kind, TABLE_##to                 \
	}

static const struct link links[] = {
	LINK(USERS, user_row, name, ROW, TEXT),
	LINK(USERS, user_row, default_account, ROW_OR_NONE, ACCOUNTS),
	LINK(USERS, user_row, other_default, ROW_OR_NONE, ACCOUNTS),
	LINK(USERS, user_row, assocs, ROWS, ASSOCS),
	LINK(USERS, user_row, choices, ROWS, CHOICES),
	LINK(ASSOCS, assoc_row, account, ROW, ACCOUNTS),
	LINK(ASSOCS, assoc_row, partition, ROW_OR_NONE, PARTITIONS),
	LINK(ASSOCS, assoc_row, profile, ROW, PROFILES),
	LINK(ASSOCS, assoc_row, closed_for, ROW, TEXT),
	LINK(PROFILES, profile_row, qos_bits, ROWS, WORDS),
	LINK(PROFILES, profile_row, default_qos, ROW_OR_NONE, QOS),
	LINK(PROFILES, profile_row, caps, ROWS, CAPS),
	LINK(PROFILES, profile_row, exception_qos, ROWS, EXCEPTIONS),
	LINK(EXCEPTIONS, exception_row, original, ROW, QOS),
	LINK(EXCEPTIONS, exception_row, copy, ROW, QOS),
	LINK(EXCEPTIONS, exception_row, own_bits, ROWS, WORDS),
	LINK(EXCEPTIONS, exception_row, allowed_bits, ROWS, WORDS),
	LINK(QOS, qos_row, cancelled_pause_bits, ROWS, WORDS),
	LINK(CAPS, cap_row, tres, ROW, TRES),
	LINK(CAPS, cap_row, rule, ROW, TEXT),
	LINK(CAPS, cap_row, source, ROW, TEXT),
	LINK(CAPS, cap_row, line, ROW, TEXT),
	LINK(USERS, user_row, budgets, ROWS, BUDGETS),
	LINK(ACCOUNTS, account_row, budgets, ROWS, BUDGETS),
	LINK(BUDGETS, budget_row, tres, ROW, TRES),
	LINK(BUDGETS, budget_row, status, ROW, TEXT),
	LINK(BUDGETS, budget_row, renewal, ROW, TEXT),
	LINK(BUDGETS, budget_row, line, ROW, TEXT),
	LINK(CHOICES, choice_row, partition, ROW, TEXT),
	LINK(CHOICES, choice_row, accounts, ROW, TEXT),
	LINK(ACCOUNTS, account_row, name, ROW, TEXT),
	LINK(ACCOUNTS, account_row, caps, ROWS, CAPS),
	LINK(PARTITIONS, partition_row, name, ROW, TEXT),
	LINK(PARTITIONS, partition_row, successor, ROW_OR_NONE, PARTITIONS),
	LINK(PARTITIONS, partition_row, qos, ROW_OR_NONE, QOS),
	LINK(PARTITIONS, partition_row, account_bits, ROWS, WORDS),
	LINK(PARTITIONS, partition_row, qos_bits, ROWS, WORDS),
	LINK(PARTITIONS, partition_row, grantable_bits, ROWS, WORDS),
	LINK(PARTITIONS, partition_row, default_accounts, ROW, TEXT),
	LINK(PARTITIONS, partition_row, default_qos, ROWS, WORDS),
	LINK(PARTITIONS, partition_row, shapes, ROWS, SHAPES),
	LINK(PARTITIONS, partition_row, weights, ROWS, WORDS),
	LINK(SHAPES, shape_row, amounts, ROWS, WORDS),
	LINK(RESERVATIONS, reservation_row, name, ROW, TEXT),
	LINK(RESERVATIONS, reservation_row, partition, ROW_OR_NONE, PARTITIONS),
	LINK(RESERVATIONS, reservation_row, account_bits, ROWS, WORDS),
	LINK(RESERVATIONS, reservation_row, qos_bits, ROWS, WORDS),
	LINK(TRES, tres_row, name, ROW, TEXT),
	LINK(QOS, qos_row, name, ROW, TEXT),
	LINK(QOS, qos_row, caps, ROWS, CAPS),
	LINK(QOS, qos_row, original, ROW_OR_NONE, QOS),
};

uint64_t snapshot_checksum(const void *bytes, size_t size)
{
	const size_t skipped = offsetof(struct snapshot, magic);

	return hash_bytes(HASH_SEED, (const char *)bytes + skipped, size - skipped);
}

static bool points_inside(const struct snapshot *snap, const uint32_t *field, enum link_kind kind,
                          enum snapshot_table to)
{
	if (kind == LINK_ROWS)
		return (uint64_t)field[0] + field[1] <= snapshot_count(snap, to);
	return field[0] < snapshot_count(snap, to) ||
	       (kind == LINK_ROW_OR_NONE && field[0] == ROW_NONE);
}

static bool check_tables(const struct snapshot *snap, struct error *err)
{
	for (enum snapshot_table table = 0; table < TABLE_COUNT; table++) {
		const struct rows rows = snap->tables[table];
		const uint64_t end = rows.first + (uint64_t)rows.count * snapshot_row_size(table);

		if (rows.first % sizeof(uint32_t) || end > snap->size)
			return error_set(err, "table %d lies outside it", table);
	}

	const uint32_t text_size = snapshot_count(snap, TABLE_TEXT);

	if (!text_size || *snapshot_text(snap, text_size - 1) != '\0')
		return error_set(err, "its text has no end");
	return true;
}

static bool check_links(const struct snapshot *snap, struct error *err)
{
	const struct snapshot_settings *settings = &snap->settings;

	if (!points_inside(snap, &settings->cluster, LINK_ROW, TABLE_TEXT) ||
	    !points_inside(snap, &settings->contact, LINK_ROW, TABLE_TEXT) ||
	    !points_inside(snap, &settings->gpu_tres, LINK_ROW_OR_NONE, TABLE_TRES) ||
	    !points_inside(snap, &settings->default_partition, LINK_ROW_OR_NONE, TABLE_PARTITIONS))
		return error_set(err, "a setting points outside it");
	for (const struct link *link = links; link < links + COUNT_OF(links); link++) {
		for (uint32_t i = 0; i < snapshot_count(snap, link->from); i++) {
			const uint32_t *row = snapshot_row(snap, link->from, i);

			if (!points_inside(snap, row + link->offset / sizeof(*row), link->kind,
			                   link->to))
				return error_set(err, "row %u of table %d points outside table %d",
				                 i, link->from, link->to);
		}
	}
	for (uint32_t i = 0; i < snapshot_count(snap, TABLE_CAPS); i++)
		if (((const struct cap_row *)snapshot_row(snap, TABLE_CAPS, i))->field >=
		    FIELD_COUNT)
			return error_set(err, "limit %u is of no known field", i);
	return true;
}

static bool check_header(const struct snapshot *snap, size_t size, struct error *err)
{
	if (size < sizeof(*snap))
		return error_set(err, "it has %zu bytes, fewer than its header", size);
	if (snap->magic != SNAPSHOT_MAGIC)
		return error_set(err, "its format is %#x, not %#x", snap->magic, SNAPSHOT_MAGIC);
	if (snap->size != size)
		return error_set(err, "it has %zu bytes, not %u", size, snap->size);
	if (snap->checksum != snapshot_checksum(snap, size))
		return error_set(err, "its checksum is wrong");
	return true;
}

const struct snapshot *snapshot_check(const void *bytes, size_t size, struct error *err)
{
	const struct snapshot *snap = bytes;

	return check_header(snap, size, err) && check_tables(snap, err) && check_links(snap, err)
	               ? snap
	               : NULL;
}
