#!/usr/bin/env bats
# Slurm is the judge of totals and reach, on seeded random sites: see totals_judge.py.
# E2E_FIRST_SITE, E2E_SITES and E2E_USERS set the run.
# sandbox: --conf PreemptType=preempt/qos --conf PreemptMode=CANCEL
# sandbox: --conf 'NodeName=n1 Sockets=2 CoresPerSocket=512 ThreadsPerCore=1 RealMemory=512000'
# e2e: seconds=90 timeout=3600 test-timeout=3600

load helpers

@test "nobody passes their stated reach or the site's own limits, and the reach is the cap where it is promised" {
	local seed failed=0
	for ((seed = ${E2E_FIRST_SITE:-1}; seed < ${E2E_FIRST_SITE:-1} + ${E2E_SITES:-4}; seed++)); do
		python3 "$BATS_TEST_DIRNAME/totals_judge.py" "$seed" "${E2E_USERS:-10}" >"$BATS_TEST_TMPDIR/said" 2>&1 || failed=1
		sed "s/^/# site $seed: /" "$BATS_TEST_TMPDIR/said" >&3
	done
	((!failed))
}
