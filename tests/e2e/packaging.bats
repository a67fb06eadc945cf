#!/usr/bin/env bats
# The ways to install steward, each from outside the checkout, and each ending with the main job. They start from a
# clone, so they test what is committed.
# sandbox: none
# e2e: seconds=400 timeout=1500 test-timeout=900

load helpers

setup_file() {
	export SOURCE WORK TARBALL
	SOURCE=$(realpath "$BATS_TEST_DIRNAME/../..")
	[[ -e $SOURCE/.git && ! $SANDBOX_PREFIX && $(dpkg-query -W -f '${Version}' libslurm-dev) == "$SANDBOX_SLURM".* ]] || return 0
	WORK=$BATS_FILE_TMPDIR
	chmod a+rx "$WORK"
	# Unoptimized builds leave the cores to the tests that run beside these.
	export MAKEFLAGS=-j2 DEB_BUILD_OPTIONS='noopt nocheck noautodbgsym parallel=2'
	git -c "safe.directory=$SOURCE/.git" clone --quiet "file://$SOURCE" "$WORK/clone"
	(cd "$WORK/clone" && ./autogen.sh && ./configure CFLAGS=-O0 && make && make dist) >"$WORK/log" 2>&1 ||
		fail "$(tail -n 30 "$WORK/log")"
	TARBALL=$(echo "$WORK"/clone/steward-*.tar.gz)
}

setup() {
	[[ ${WORK-} ]] || skip "needs a git checkout, and builds for the host's Slurm only"
	cd "$WORK" || return
	AFTER=$(printf %d.%02d "${SANDBOX_SLURM%.*}" $((10#${SANDBOX_SLURM#*.} + 1)))
}

# assert_main_job_after AGENT_PATH INSTALL_COMMAND...
assert_main_job_after() {
	run "$SOURCE/contrib/sandbox/sandbox" --stock --one-cluster --share "$WORK" \
		bash "$SOURCE/tests/e2e/installed_job.bash" "${@:2}"
	assert_success
	assert_contains "ran from $1 as physics" '9 CPUs requested, but your cap on c1 is 8'
}

files_in() {
	find "$1" ! -type d -printf '%P\n' | sort
}

@test "a clone builds, installs with the defaults and runs the main job" {
	assert_main_job_after /usr/local/libexec/stewardd make -C "$WORK/clone" install
	prints '' git -C clone status --porcelain
}

@test "make distcheck passes" {
	run make -C clone distcheck DISTCHECK_CONFIGURE_FLAGS=CFLAGS=-O0
	assert_success
}

@test "the tarball has every file of the repository" {
	run comm -23 <(git -C clone ls-files | grep -vx .gitignore | sort) <(tar -tf "$TARBALL" | sed 's|^[^/]*/||; s|/$||' | sort)
	assert_output ''
}

@test "the tarball builds for a Slurm under its own prefix, obeys DESTDIR, and uninstalls" {
	local libraries=(/usr/lib/*/libslurm.so*) stage=$WORK/stage
	mkdir -p slurm/{include,lib} unpacked
	cp -r /usr/include/slurm slurm/include
	cp -P "${libraries[@]}" slurm/lib
	ln -s "$(echo /usr/lib/*/slurm-wlm)" slurm/lib/slurm
	tar -C unpacked --strip-components=1 -xf "$TARBALL"
	cd unpacked
	./configure --quiet CFLAGS=-O0 "--with-slurm=$WORK/slurm" --prefix=/usr --libexecdir=/usr/lib/steward
	make --silent install "DESTDIR=$stage"
	says "$WORK/slurm/include/slurm/slurmdb.h" grep -r slurmdb.h tools/slurm/.deps
	says "$WORK/slurm/lib/libslurm.so" ldd "$stage/usr/lib/steward/steward"
	says Usage "$stage/usr/bin/steward" --help
	prints "$(printf '%s\n' {job_submit,spank}_steward{,_impl}.so job_submit_steward_early.so | sort)" files_in "$stage$WORK/slurm/lib/slurm"

	assert_main_job_after /usr/lib/steward/stewardd make -C "$WORK/unpacked" install

	make --silent uninstall "DESTDIR=$stage"
	prints '' files_in "$stage"
}

@test "configure names the package for what is missing" {
	mkdir -p missing/empty
	tar -C missing --strip-components=1 -xf "$TARBALL"
	cd missing
	run env "PKG_CONFIG_LIBDIR=$PWD/empty" ./configure --quiet
	assert_failure
	assert_contains 'install libjson-c-dev'
}

@test "where only Slurm's headers and library are installed, the plugins still go to its folder" {
	mkdir bare
	tar -C bare --strip-components=1 -xf "$TARBALL"
	run "$SOURCE/contrib/sandbox/sandbox" --stock --no-start --share "$WORK" bash -ec \
		"rm -r /usr/lib/*/slurm-wlm; cd '$WORK/bare'; ./configure --quiet"
	assert_success
	prints "$(echo /usr/lib/*/slurm-wlm)" sed -n 's/^plugindir = //p' bare/Makefile
}

@test "configure finds the plugin folder of a Slurm in /usr/local, and prints it" {
	run "$SOURCE/contrib/sandbox/sandbox" --stock --no-start --share "$WORK" bash -ec \
		"mv /usr/lib/*/libslurm.* /usr/local/lib; cd '$WORK/bare'; ./configure"
	assert_success
	assert_contains "steward is for Slurm $SANDBOX_SLURM, and its plugins go to /usr/local/lib/slurm"
}

@test "the Debian packages are clean, run the main job, and hold Slurm to its major release" {
	mkdir -p debs dpkg/{info,updates}
	run clone/contrib/packaging/build-deb "$TARBALL" debs
	assert_success
	run lintian --allow-root --fail-on error,warning debs/*.deb
	assert_success
	says "slurmctld (>= $SANDBOX_SLURM~), slurmctld (<< $AFTER~)" dpkg-deb --field debs/steward-controller_*.deb Depends
	says "slurm-client (>= $SANDBOX_SLURM~), slurm-client (<< $AFTER~)" dpkg-deb --field debs/steward-login_*.deb Depends
	for package in debs/*.deb; do
		omits "= $SANDBOX_SLURM." dpkg-deb --field "$package" Depends
	done

	# A copy of the host's list of packages, so that dpkg checks the dependencies.
	cp /var/lib/dpkg/status dpkg
	cp /var/lib/dpkg/info/format dpkg/info
	assert_main_job_after /usr/libexec/stewardd \
		dpkg "--admindir=$WORK/dpkg" --log=/dev/null --no-triggers --install "$WORK"/debs/*.deb
}

@test "slurmctld starts and takes jobs after the Debian packages are purged" {
	run "$SOURCE/contrib/sandbox/sandbox" --stock --one-cluster --share "$WORK" bash -ec "
		dpkg() { command dpkg '--admindir=$WORK/dpkg' --log=/dev/null --no-triggers \"\$@\"; }
		dpkg --install '$WORK'/debs/*.deb
		site conf set JobSubmitPlugins=steward
		dpkg --purge steward-controller steward-login
		site restart slurmctld
		sbatch --hold --wrap true
		grep steward: \"\$CTLD_LOG\""
	assert_success
	assert_contains 'Submitted batch job' 'the plugin is off'
}

# unmet_beside VERSION SUFFIX: what steward's RPMs lack of Slurm's, beside empty packages with those names.
unmet_beside() {
	local name top=$BATS_TEST_TMPDIR/$1$2
	mkdir "$top"
	for name in {slurm,slurm-slurmctld}"$2"; do
		printf '%s\n' "Name: $name" "Version: $1" 'Release: 1' 'Summary: -' 'License: -' %description %files >"$top/spec"
		rpmbuild --quiet -bb --define "_topdir $top" "$top/spec"
	done
	rpm --dbpath "$top/db" --install --test "$top"/RPMS/*/*.rpm rpm/RPMS/*/steward-{login,controller}-[0-9]*.rpm 2>&1 |
		grep -c '(slurm.* is needed by' || true
}

@test "the RPMs take any point release under SchedMD's or OpenHPC's names, and leave the loaders behind" {
	run rpmbuild -tb --nodeps --nocheck --define "_topdir $WORK/rpm" --define 'optflags -O0' "$TARBALL"
	assert_success
	prints 0 unmet_beside "$SANDBOX_SLURM.0" ''
	prints 0 unmet_beside "$SANDBOX_SLURM.99" -ohpc
	prints 2 unmet_beside 99.05.1 ''
	says /job_submit_steward_impl.so rpm --query --list --package rpm/RPMS/*/steward-controller-*.rpm
	says /spank_steward_impl.so rpm --query --list --package rpm/RPMS/*/steward-login-*.rpm
	run "$SOURCE/contrib/sandbox/sandbox" --stock --no-start --share "$WORK" bash -ec "
		rpm --install --nodeps '$WORK'/rpm/RPMS/*/steward-{login,controller}-[0-9]*.rpm 2>/dev/null
		rpm --erase steward-controller steward-login &>/dev/null
		find /usr/lib*/slurm -name '*steward*' -printf '%f\n' | LC_ALL=C sort"
	assert_output $'job_submit_steward.so\njob_submit_steward_early.so'
}
