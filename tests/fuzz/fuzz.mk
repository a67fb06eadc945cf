# For tests/fuzz/run, which sets OUT. The targets need clang, so they stand outside the main build.
FLAGS = -std=c11 -D_GNU_SOURCE -I. -g -O1 -pthread -fno-omit-frame-pointer \
	-fsanitize=address,undefined -fno-sanitize-recover=all
OBJECTS = $(patsubst %.c,$(OUT)/%.o,$(wildcard common/*/*.c plugins/decide/*.c))

.SUFFIXES:
.SECONDARY:

$(OUT)/%.o: %.c
	mkdir -p $(@D)
	clang $(FLAGS) -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@

$(OUT)/libcommon.a: $(OBJECTS)
	rm -f $@
	ar crs $@ $^

$(OUT)/%: $(OUT)/tests/fuzz/%_fuzz.o $(OUT)/libcommon.a
	clang $(FLAGS) -fsanitize=fuzzer $^ -lm -o $@

-include $(wildcard $(OUT)/*/*/*.d)
