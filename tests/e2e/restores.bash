# Backups of the database and of steward's state, each under a name.

BACKUPS=/tmp/backups

sql() {
	mariadb -N -e "$1"
}

# copy_tables FROM TO: what a dump and its import do, without the programs for that.
copy_tables() {
	local table script="DROP DATABASE IF EXISTS $2; CREATE DATABASE $2;"
	for table in $(sql "SELECT table_name FROM information_schema.tables WHERE table_schema='$1' AND table_type='BASE TABLE'"); do
		script+="CREATE TABLE $2.\`$table\` LIKE $1.\`$table\`; INSERT INTO $2.\`$table\` SELECT * FROM $1.\`$table\`;"
	done
	sql "$script"
}

# A dump has all tables as of one moment, so the copy counts only if nothing was written meanwhile.
copy_still_database() {
	local writes
	writes=$(db_writes)
	copy_tables slurm_acct_db "$1"
	prints "$writes" db_writes
}

back_up_database() {
	eventually 60 copy_still_database "backup_$1"
}

# slurmdbd makes its stored procedures anew when it starts.
restore_database() {
	site stop slurmdbd
	# A transaction is known by its id and its second, and no real restore is over within one.
	next_second
	copy_tables "backup_$1" slurm_acct_db
	site start slurmdbd
}

back_up_state() {
	mkdir -p "$BACKUPS/$1"
	eventually 10 cp -a "$STATE_DIR" "$STATE_DIR.marker" "$BACKUPS/$1"
}

# A running agent can make the folder anew between the two steps.
swap_in() {
	mv "$STATE_DIR" "$(mktemp -d "$STATE_DIR.XXXXXX")" && mv -T "$1" "$STATE_DIR"
}

restore_state() {
	cp -a "$BACKUPS/$1/steward" "$STATE_DIR.restored"
	eventually 10 swap_in "$STATE_DIR.restored"
	cp -a "$BACKUPS/$1/steward.marker" "$STATE_DIR.marker"
}

is_settled() {
	steward status && steward status --json | jq -e .policy.applied
}

# Does what status prints, word for word.
follow_cure() {
	local said
	said=$(steward status 2>&1) || true
	if [[ $said =~ un:\ (steward\ apply[a-z\ -]*) ]]; then
		${BASH_REMATCH[1]} || true
	elif [[ $said == *'slurmctld differs'*[Rr]'estart slurmctld'* ]]; then
		site restart slurmctld
	elif [[ $said == *'slurmctld differs'*'scontrol reconfigure'* ]]; then
		reconfigure
	fi
}

accepts() {
	as "$1" sbatch --test-only --wrap true
}
