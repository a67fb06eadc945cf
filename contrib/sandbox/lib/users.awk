# Merges user lines (see users_load) into group and passwd, writes both with ".new" added to their names,
# and prints the homes of the new users.

function group_id(name) {
	if (!(name in gid)) {
		groups[++group_count] = name
		gid[name] = ++last_gid
	}
	return gid[name]
}

BEGIN { last_uid = last_gid = 2000 }

FILENAME == "/etc/group" {
	groups[++group_count] = $1
	gid[$1] = $3
	if ($3 > last_gid && $3 < 60000) last_gid = $3
	for (i = split($4, names, ","); i > 0; i--) others[names[i]] = others[names[i]] "," $1
	next
}

FILENAME == "/etc/passwd" {
	users[++user_count] = $1
	uid[$1] = $3
	primary[$1] = $4
	rest[$1] = $5 ":" $6 ":" $7
	if ($3 > last_uid && $3 < 60000) last_uid = $3
	next
}

$1 == "" { group_id($2); next }

$5 == "remove" { removed[$1] = 1; next }

{
	if (!($1 in uid)) {
		users[++user_count] = $1
		uid[$1] = $4 != "" ? $4 : ++last_uid
		home = "/home/" ($1 ~ /^[A-Za-z][A-Za-z0-9_.-]*$/ ? $1 : uid[$1])
		rest[$1] = ":" home ":/bin/bash"
		print home
	}
	if ($2 != "" || !($1 in primary)) primary[$1] = group_id($2 != "" ? $2 : $1)
	others[$1] = $3
}

END {
	for (u = 1; u <= user_count; u++) {
		name = users[u]
		if (name in removed) continue
		print name ":x:" uid[name] ":" primary[name] ":" rest[name] >"/etc/passwd.new"
		count = split(others[name], names, ",")
		for (i = 1; i <= count; i++) {
			if (names[i] == "") continue
			group_id(names[i])
			members[names[i]] = members[names[i]] "," name
		}
	}
	for (g = 1; g <= group_count; g++)
		print groups[g] ":x:" gid[groups[g]] ":" substr(members[groups[g]], 2) >"/etc/group.new"
}
