# An account that takes many batches, and a watch on its rows: `load crowd`, after limits.

ROWS=2100

set_up_crowd() {
	add_account bio
	add_crowd "$ROWS" bio
	sql 'CREATE TABLE writes (connection BIGINT)'
}

sql() {
	mariadb -N --delimiter=// slurm_acct_db -e "$1"
}

# on_update [STATEMENT]: runs it for each row that changes, and notes the connection.
on_update() {
	sql 'DELETE FROM writes'
	sql "CREATE OR REPLACE TRIGGER watch BEFORE UPDATE ON c1_assoc_table FOR EACH ROW
		BEGIN ${1:-DO 0}; INSERT INTO writes VALUES (CONNECTION_ID()); END"
}

# audited VALUE: the users who got it, in the order of the audit log.
audited() {
	awk -F '\t' -v "value=$1" '$9 == value && $4 ~ /^bio/ { print $4 }' "$STATE_DIR/audit-changes.log"
}

crowd() {
	seq -f 'bio%g' "$ROWS" | LC_ALL=C sort
}
