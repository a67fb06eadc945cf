libtools_a_SOURCES += \
	tools/launcher/plugin_dir.c tools/launcher/plugin_dir.h \
	tools/launcher/release.c tools/launcher/release.h

# Without libslurm, which another major release takes away.
bin_PROGRAMS = tools/launcher/steward
tools_launcher_steward_SOURCES = tools/launcher/main.c tools/launcher/slurm_conf.c tools/launcher/slurm_conf.h
tools_launcher_steward_LDADD = libtools.a libcommon.a libguest.la $(JSON_LIBS) -lm
