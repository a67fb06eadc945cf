stewardd_SOURCES += tools/agent/main.c
