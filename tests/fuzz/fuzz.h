/* A target is one file, NAME_fuzz.c, that defines this function. */
#ifndef STEWARD_FUZZ_H
#define STEWARD_FUZZ_H

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
