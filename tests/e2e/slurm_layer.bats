#!/usr/bin/env bats
# What tools/slurm writes to slurmdbd, and how it reads back from both daemons.
# sandbox: --conf AccountingStorageTRES=gres/gpu,license/solver --conf Licenses=solver:7 --no-plugin
# e2e: main seconds=45

load helpers
load slurm_probe

setup_file() {
	site user add ada bob cy dee eve fay gus hal 'kim@lab.example'
	probe add-account sci root
	probe add-account bio sci "Bob's \"lab\""
	probe add-account chem sci
	in_cluster c2 probe add-account chem root
	sacctmgr -i add qos fast,slow
}

@test "an account is made once, and its shared texts are never rewritten" {
	probe add-account bio root other
	in_cluster c2 probe add-account bio root other
	prints 'parent=sci' row stored :bio:
	prints 'parent=root' in_cluster c2 row stored :bio:
	prints "bio|Bob's \"lab\"" sacctmgr -nP show account bio format=account,description
	says 'no account nowhere' probe add-account lost nowhere
}

@test "new users get their associations, caps and the default that was asked for" {
	probe add ada:chem::8:default ada:bio::4 ada:bio:amd:2 bob:bio ada:bio::4
	prints 'default cpu=8' row stored ada:chem:
	prints 'cpu=4' row stored ada:bio:
	prints 'cpu=2' row stored ada:bio:amd
	eventually 30 prints 'default qos=normal cpu=8' row enforced ada:chem:
	prints 'qos=normal cpu=4' row enforced ada:bio:
	eventually 30 prints 'default qos=normal' row enforced bob:bio:
	says "uid=$(id -u ada) " probe enforced ada
	as ada sbatch --test-only --wrap true
}

@test "a scope gives the accounts and the named users only" {
	for daemon in stored enforced; do
		run probe "$daemon" BOB
		assert_contains bob:bio: ':sci: parent=root'
		refute_contains ada:
		run probe "$daemon"
		assert_contains ':sci: parent=root'
		refute_contains ada: bob:
	done
}

@test "adding changes no existing user, and no other cluster's default" {
	sacctmgr -i add user cy cluster=c2 account=chem adminlevel=operator
	probe add cy:bio::4:default
	probe modify cy:bio max_jobs=3
	prints 'default max_jobs=3 cpu=4' row stored cy:bio:
	prints Operator sacctmgr -nP show user cy format=adminlevel
	prints default in_cluster c2 row stored cy:chem:
	eventually 30 says default row enforced cy:bio:
	says default in_cluster c2 row enforced cy:chem:
}

@test "two clusters can add the same new users at once" {
	probe add {dee,eve,fay}:chem::4 3>&- &
	in_cluster c2 probe add {fay,eve,dee}:chem::8
	wait $!
	for user in dee eve fay; do
		prints 'default cpu=4' row stored $user:chem:
		prints 'default cpu=8' in_cluster c2 row stored $user:chem:
	done
}

@test "names stay whole or are refused" {
	probe add-account 'domain users' root
	probe add 'kim@lab.example:domain users'
	eventually 30 says "uid=$(id -u kim@lab.example) " probe enforced kim@lab.example
	as kim@lab.example sbatch --test-only -A 'domain users' --wrap true
	for name in "o'neil" 'LAB\kim' 'a"b' 'a,b' 'end ' $'two\nlines' "$(printf 'x%.0s' {1..43})"; do
		run ! probe add "$name:bio"
		assert_contains 'user name'
	done
	run -0 probe stored "o'neil" 'LAB\kim'
	prints no probe keeps-case
}

@test "a change reaches one association of one cluster, and clears one TRES of several" {
	other=$(in_cluster c2 probe stored '*')
	probe modify ada:bio cpu=16 gres/gpu=2 mem=2048 max_jobs=5 shares=10
	probe modify ada:bio cpu=16
	prints cpu=16,gres/gpu=2,mem=2G db_value ada bio GrpTRES
	probe modify ada:bio cpu= mem= max_jobs= shares=
	prints 'gres/gpu=2' row stored ada:bio:
	eventually 30 prints 'qos=normal gres/gpu=2' row enforced ada:bio:
	prints 'cpu=2' row stored ada:bio:amd
	prints "$other" in_cluster c2 probe stored '*'
	says 'more than slurmdbd can store' probe modify ada:bio max_jobs=3000000000
}

@test "slurmdbd gives an association's own values, and slurmctld those in force" {
	probe modify :chem max_jobs=7
	prints 'default cpu=4' row stored dee:chem:
	eventually 30 prints 'default max_jobs=7 qos=normal cpu=4' row enforced dee:chem:
}

@test "a QOS list is replaced, amended and cleared alike in both daemons" {
	probe modify bob:bio qos=fast,slow default_qos=slow
	eventually 30 prints 'default qos=fast,slow default_qos=slow' row enforced bob:bio:
	probe modify bob:bio qos=+slow
	prints 'default qos=+slow default_qos=slow' row stored bob:bio:
	eventually 30 prints 'default qos=normal,slow default_qos=slow' row enforced bob:bio:
	probe modify bob:bio qos=+fast,-normal default_qos=
	prints 'default qos=+fast,-normal' row stored bob:bio:
	eventually 30 prints 'default qos=fast' row enforced bob:bio:
	probe modify bob:bio qos=
	prints default row stored bob:bio:
	eventually 30 prints 'default qos=normal' row enforced bob:bio:
	as bob sbatch --test-only --wrap true
	says 'no QOS named none' probe modify bob:bio qos=none
}

@test "an account moves, and takes other values even if it is in place" {
	probe modify :bio parent=chem
	probe modify :bio parent=chem shares=30
	prints 'parent=chem shares=30' row stored :bio:
	eventually 30 says 'parent=chem shares=30' row enforced :bio:
}

@test "the default account changes on this cluster only" {
	probe add dee:bio
	in_cluster c2 probe add dee:bio
	probe default dee bio
	probe default dee bio
	eventually 30 says default row enforced dee:bio:
	omits default row enforced dee:chem:
	says default in_cluster c2 row stored dee:chem:
	says 'dee has no association with account sci' probe default dee sci
}

@test "a QOS is added once, and its limits are set and cleared" {
	probe qos steward-c1 cpu=32 gres/gpu=1 grp_jobs=9
	probe qos steward-c1 gres/gpu=
	probe qos steward-c1 gres/gpu=
	says 'qos steward-c1 grp_jobs=9 cpu=32' probe stored
	eventually 30 prints 'qos steward-c1 grp_jobs=9 cpu=32' eval 'probe enforced | grep steward-c1'
}

@test "waiting tasks change account while the running one stays, and keeps its association" {
	probe add hal:bio:::default hal:chem::4
	eventually 30 ctld_has hal chem
	id=$(submit hal -A chem -c 4 --mem=1536 --array=1-4)
	eventually 60 prints 4 running_cpus hal
	says 'using:cpu=4' probe enforced hal
	says 'chem running tasks=1 held=0 None cpu=4 mem=1536 node=1' probe jobs "${id}_1"
	says 'chem pending tasks=3 held=0' probe jobs "${id}_3"
	says "no job ${id}_9" probe jobs "${id}_9"
	says 'not a job id' probe jobs 1x
	probe jobs "$id" bio
	prints 1 running_jobs hal -A chem
	eventually 30 says RUNNING sacct -nXP -j "${id}_1" -o state
	prints busy probe remove hal:chem
	says 'refused to remove' probe remove hal:bio || prints busy probe remove hal:bio
	cancel_all_jobs
	prints '' probe jobs
	eventually 60 prints gone probe remove hal:chem
	prints bio db_assocs hal
	says "only a user's association" probe remove :chem
}

@test "several threads can call at once" {
	"$STEWARD_BUILD/tests/probes/slurm_threads_probe"
}

@test "a closed standard stream never becomes the way to slurmdbd" {
	local pid
	mkfifo "$BATS_TEST_TMPDIR/questions"
	"$STEWARD_BUILD/tests/probes/slurm_probe" <"$BATS_TEST_TMPDIR/questions" >&- 2>&- 3>&- &
	pid=$!
	{
		echo keeps-case
		eventually 30 says socket: ls -l "/proc/$pid/fd"
		prints $'/dev/null\n/dev/null' readlink "/proc/$pid/fd/"{1,2}
	} >"$BATS_TEST_TMPDIR/questions"
}

@test "a site that is read from slurmctld in pieces has each association once" {
	probe add-account wide1 root
	probe add-account wide2 wide1
	probe add w{1..30}:wide2
	sacctmgr -i add user "$(echo w{1..520} | tr ' ' ,)" cluster=c1 account=wide1 >/dev/null
	row_names() {
		probe "$1" '*' | cut -d ' ' -f 1 | sort
	}
	eventually 60 prints "$(row_names stored)" row_names enforced
	prints 550 grep -c '^w[0-9]*:wide' <(row_names enforced)
	prints 30 grep -c '^w[0-9]*:wide' <(probe enforced-in wide2 root)
	says wide1 probe enforced-in wide2 root
}

@test "slurmdbd gives in parts what it gives at once" {
	assoc_queries() {
		sacctmgr show stats | sed -nE 's/.*DBD_GET_ASSOCS .*count:([0-9]+).*/\1/p'
	}
	local whole before
	whole=$(probe stored '*')
	before=$(assoc_queries)
	prints "$whole" probe stored-in-parts '*'
	eventually 30 at_least $((before + 4)) assoc_queries
}

@test "with PreserveCaseUser a name keeps its capitals" {
	site user add Eve.Ng
	site conf dbd Parameters=PreserveCaseUser
	site restart slurmdbd
	prints yes probe keeps-case
	probe add Eve.Ng:BIO
	prints default row stored Eve.Ng:bio:
}

mariadb_clients() {
	ss -Htn state established '( dport = :3306 )' | wc -l
}

@test "a slurmdbd that ends before it answers the greeting has said nothing about capitals" {
	local before asker
	before=$(mariadb_clients)
	site freeze mariadb
	probe keeps-case >"$BATS_TEST_TMPDIR/said" 2>&1 3>&- &
	asker=$!
	eventually 30 at_least $((before + 1)) mariadb_clients
	site kill slurmdbd
	site thaw mariadb
	not wait "$asker"
	says 'slurmdbd is not reachable' cat "$BATS_TEST_TMPDIR/said"
}
