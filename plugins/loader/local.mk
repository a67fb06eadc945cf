noinst_LTLIBRARIES += libloader.la
libloader_la_SOURCES = plugins/loader/loader.c plugins/loader/loader.h
libloader_la_LIBADD = $(DL_LIBS)
# -Bsymbolic: the plugin_version that a loader sets must be its own.
loader_flags = -module -avoid-version -Wl,-z,now -Wl,-Bsymbolic

plugin_LTLIBRARIES += job_submit_steward.la
job_submit_steward_la_SOURCES = plugins/loader/job_submit.c
job_submit_steward_la_LIBADD = libloader.la
job_submit_steward_la_LDFLAGS = $(loader_flags) -Wl,--version-script=$(srcdir)/plugins/loader/job_submit.map
EXTRA_DIST += plugins/loader/job_submit.map

plugin_LTLIBRARIES += job_submit_steward_early.la
job_submit_steward_early_la_SOURCES = plugins/loader/job_submit.c
job_submit_steward_early_la_CPPFLAGS = $(AM_CPPFLAGS) -DIS_EARLY=1
job_submit_steward_early_la_LIBADD = libloader.la
job_submit_steward_early_la_LDFLAGS = $(job_submit_steward_la_LDFLAGS)

plugin_LTLIBRARIES += spank_steward.la
spank_steward_la_SOURCES = plugins/loader/spank.c
spank_steward_la_LIBADD = libloader.la
spank_steward_la_LDFLAGS = $(loader_flags) -Wl,--version-script=$(srcdir)/plugins/spank/exports.map
