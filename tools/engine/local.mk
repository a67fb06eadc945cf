libtools_a_SOURCES += tools/engine/writer.c tools/engine/writer.h
libtools_a_SOURCES += tools/engine/saved_policy.c tools/engine/saved_policy.h
