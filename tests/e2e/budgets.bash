# What the tests of budgets share: `load budgets` and `load restores`, after `load helpers`.

# figure NAME FIELD [TRES]: from the balance of that account or user.
figure() {
	steward balance --json | jq -er --arg name "$1" --arg tres "${3-cpu}" \
		".budgets[] | select((.account // .user) == \$name and .tres == \$tres) | .$2"
}

# by_sacct OPTION...: the CPU-minutes of those jobs, on all clusters.
by_sacct() {
	sacct -a -X -D -n -P -L -S 2020-01-01 -o CPUTimeRAW "$@" | awk '{ sum += $1 } END { print int(sum / 60) }'
}

# equals_sacct ACCOUNT [OPTION...]: once its jobs have ended.
equals_sacct() {
	prints 0 figure "$1" booked && prints "$(by_sacct -A "$@")" figure "$1" spent
}

# ran USER ACCOUNT CPUS MINUTES [SECONDS_AGO]: puts a job that has ended into slurmdbd. Its number leaves
# room for real jobs, whose rows count on from the highest.
ran() {
	mariadb slurm_acct_db <<-SQL
		SET @id = (SELECT GREATEST(COALESCE(MAX(id_job), 0), 1000000) + 1000 FROM ${CLUSTER}_job_table),
			@end = UNIX_TIMESTAMP() - ${5-0}, @tres = '1=$3,4=1,5=$3';
		SET @start = @end - $4 * 60;
		INSERT INTO ${CLUSTER}_job_table (job_db_inx, id_job, id_assoc, account, id_user, id_group, id_qos, \`partition\`,
			job_name, state, time_submit, time_eligible, time_start, time_end, timelimit, cpus_req, nodes_alloc,
			nodelist, tres_req, tres_alloc, id_resv, id_wckey, het_job_id, het_job_offset, state_reason_prev, priority)
		SELECT @id, @id, id_assoc, acct, $(id -u "$1"), 0, 1, 'regular', 'made-up', 3, @start, @start, @start, @end, $4, $3,
			1, 'n1', @tres, @tres, 0, 0, 0, 4294967294, 0, 1
		FROM ${CLUSTER}_assoc_table WHERE user = '$1' AND acct = '$2';
	SQL
}

# lab ACCOUNT USER...
lab() {
	local user
	add_account "$1" parent=labs
	for user in "${@:2}"; do
		id "$user" >/dev/null 2>&1 || site user add "$user"
		add_assoc "$user" "$1"
	done
}

# budgets LINE...: puts them in force, with periods that began three days ago, whatever today is.
budgets() {
	write_policy "ClusterName=DEFAULT PeriodStart=$(date -d '3 days ago' +%F)" "$@"
	eventually 60 is_settled
}

# limit_on USER ACCOUNT: its GrpTRESMins, if that is in one TRES.
limit_on() {
	db_value "$1" "$2" GrpTRESMins | cut -d= -f2
}

starts() {
	eventually 30 prints RUNNING job_field "$1" JobState
}

waits_for_budget() {
	eventually 30 says Minutes job_field "$1" Reason
}
