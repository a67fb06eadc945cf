plugin_LTLIBRARIES += spank_steward_impl.la
spank_steward_impl_la_SOURCES = \
	plugins/spank/known_mark.c plugins/spank/known_mark.h \
	plugins/spank/spank.c
spank_steward_impl_la_LIBADD = libclient.la libguest.la
# -z nodelete: a thread that a hung munged or name service holds may outlive Slurm's dlclose.
spank_steward_impl_la_LDFLAGS = -module -avoid-version -Wl,-z,now -Wl,-z,nodelete -Wl,--gc-sections \
	-Wl,--version-script=$(srcdir)/plugins/spank/exports.map
EXTRA_DIST += plugins/spank/exports.map
