libtools_a_SOURCES += \
	tools/nss/identity.c tools/nss/identity.h \
	tools/nss/uid_check.c tools/nss/uid_check.h
