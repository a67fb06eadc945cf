libtools_a_SOURCES += tools/engine/writer.c tools/engine/writer.h
