# Like libguest it never exits, but it needs libmunge, which the hook must not bring into slurmctld.
noinst_LTLIBRARIES += libclient.la
libclient_la_SOURCES = \
	common/client/client.c common/client/client.h \
	common/client/conversation.c common/client/conversation.h \
	common/client/credential.c common/client/credential.h \
	common/client/spank_settings.c common/client/spank_settings.h
libclient_la_LIBADD = $(MUNGE_LIBS)

unit_tests += tests/unit/plugstack_test
tests_unit_plugstack_test_LDADD = libtools.a libclient.la $(LDADD)
