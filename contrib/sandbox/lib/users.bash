# Users and groups, written straight to the sandbox's passwd and group files so that any name is possible.

# Reads "USER:PRIMARY:OTHER,OTHER:UID" lines, where all but USER may be empty, and makes missing groups.
# An existing user keeps their uid and gets the groups given. A line with no USER only makes its groups.
users_load() {
	local homes
	homes=$(awk -F: -f /opt/sandbox/lib/users.awk /etc/group /etc/passwd -)
	mv /etc/group.new /etc/group
	mv /etc/passwd.new /etc/passwd
	[[ ! $homes ]] || xargs mkdir -p -m 1777 <<<"$homes"
}

# user_add [-g PRIMARY] [-G OTHER,...] [-u UID] USER...
user_add() {
	local option primary='' others='' uid='' user OPTIND
	while getopts g:G:u: option; do
		case $option in
		g) primary=$OPTARG ;;
		G) others=$OPTARG ;;
		u) uid=$OPTARG ;;
		*) exit 2 ;;
		esac
	done
	shift $((OPTIND - 1))
	(($#)) || die "name a user"
	for user in "$@"; do
		printf '%s:%s:%s:%s\n' "$user" "$primary" "$others" "$uid"
	done | users_load
}

group_add() {
	printf ':%s\n' "$@" | users_load
}

user_remove() {
	local user
	for user in "$@"; do
		printf '%s::::remove\n' "$user"
	done | users_load
}
