/* What every unit test needs: cmocka, seeded random numbers and a scratch folder. */
#ifndef STEWARD_TEST_KIT_H
#define STEWARD_TEST_KIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdlib.h>
#include <string.h>

#define assert_contains(text, part)                                                                \
	do {                                                                                       \
		if (!strstr((text), (part)))                                                       \
			fail_msg("\"%s\" is not in \"%s\"", (part), (text));                       \
	} while (0)

/* The same seed gives the same numbers on every machine. */
uint32_t random_below(uint64_t *seed, uint32_t bound);

/* cmocka setup and teardown: the test runs in a new, empty working folder. */
int scratch_enter(void **state);
int scratch_leave(void **state);
#define SCRATCH_TEST(name) cmocka_unit_test_setup_teardown(name, scratch_enter, scratch_leave)
void scratch_write(const char *path, const char *text);

#endif
