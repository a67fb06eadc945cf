/* Any saved policy is refused with a message, or can be saved and opened again. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/base/text.h"
#include "common/policy/policy.h"
#include "tests/fuzz/fuzz.h"

static void check_block(const char *block, size_t size)
{
	struct names errors = {0};
	struct policy *policy = policy_unpack(block, size, &errors);

	assert(!policy == (errors.count > 0));
	if (policy) {
		const char *packed = policy_packed(policy, &size);
		struct policy *again = policy_unpack(packed, size, &errors);

		assert(again && policy_line_count(again) == policy_line_count(policy));
		policy_destroy(again);
	}
	policy_destroy(policy);
	names_clear(&errors);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* No mutation hits on the checksum, so each input is also tried with the right one. */
	char *trailer = must_format("end %016" PRIx64 "\n", hash_bytes(HASH_SEED, data, size));
	const struct span end = span_of(trailer);
	char *sealed = must_alloc(size + end.length, 1);

	memcpy(mempcpy(sealed, data, size), end.start, end.length);
	check_block((const char *)data, size);
	check_block(sealed, size + end.length);
	free(sealed);
	free(trailer);
	return 0;
}
