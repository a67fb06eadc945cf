/* One value that steward can write on an association or a QOS. */
#ifndef STEWARD_SETTING_H
#define STEWARD_SETTING_H

#include <stdint.h>

enum field {
	FIELD_GRP_TRES,
	FIELD_MAX_TRES_PER_USER, /* these three: QOS only */
	FIELD_MAX_JOBS_PER_USER,
	FIELD_MAX_SUBMIT_JOBS_PER_USER,
	FIELD_MAX_JOBS,
	FIELD_MAX_SUBMIT_JOBS,
	FIELD_GRP_JOBS,
	FIELD_GRP_SUBMIT_JOBS,
	FIELD_FAIRSHARE,
	FIELD_DEFAULT_QOS, /* text */
	FIELD_QOS,         /* text, in the form of site_assoc.qos; replaces the row's list */
	FIELD_PARENT,      /* text */
	FIELD_CAP_QOS,     /* text, as site_assoc.cap_qos; leaves the rest of the list alone */
	FIELD_IS_DEFAULT,  /* 1, or unset. It can be written but not cleared. */
	FIELD_QOS_FLAGS,   /* text, as in site_qos */
	FIELD_QOS_SETTINGS,
};

struct setting {
	enum field field;
	uint32_t tres_id; /* for the two TRES fields */
	uint64_t number;  /* AMOUNT_UNSET clears */
	const char *text; /* NULL clears */
};

#endif
