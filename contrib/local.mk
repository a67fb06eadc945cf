completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = contrib/completion/steward

EXTRA_DIST += .ci .clang-format .clang-tidy .shellcheckrc contrib tests/coverage tests/e2e tests/lint \
	tests/run tests/tally.bash tests/toolchains

# Also what no rule of ours builds: guides, benchmarks, and sources that the tests compile themselves.
# "rpmbuild -tb" looks for the spec in the tarball.
dist-hook:
	cd $(srcdir) && find *.md docs tests ! -type d \( -name '*.md' -o -name '*.svg' -o -name '*.[ch]' \
		-o -path 'tests/bench/*' -o -path 'tests/fuzz/*' \) ! -name '*.o' ! -name '.dirstamp' \
		! -path '*/.deps/*' -exec cp -Pf --parents -t '$(abs_builddir)/$(distdir)' {} +
	sed 's/[@]PACKAGE_VERSION@/$(VERSION)/' $(srcdir)/contrib/packaging/steward.spec.in \
		>$(distdir)/steward.spec

# Slurm looks at every file in its plugin folder, and has no use for libtool's.
install-data-hook:
	cd '$(DESTDIR)$(plugindir)' && rm -f $(plugin_LTLIBRARIES)
uninstall-hook:
	for plugin in $(plugin_LTLIBRARIES:.la=.so); do rm -f '$(DESTDIR)$(plugindir)'/$$plugin; done

AM_DISTCHECK_CONFIGURE_FLAGS = --with-plugindir="$$dc_install_base/lib/slurm"
