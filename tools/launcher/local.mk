libtools_a_SOURCES += \
	tools/launcher/release.c tools/launcher/release.h

# Without libslurm, which another major release takes away.
bin_PROGRAMS = tools/launcher/steward
tools_launcher_steward_SOURCES = tools/launcher/main.c
tools_launcher_steward_LDADD = libtools.a libcommon.a libguest.la $(JSON_LIBS) -lm
