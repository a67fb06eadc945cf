# Further hosts of the site: each is a network namespace with its own host name, routed through head.

host_add() {
	local name=$1 number
	[[ ! -e /run/netns/$name ]] || return 0
	mkdir -p /run/netns
	number=$(($(find /run/netns -mindepth 1 | wc -l) + 2))
	echo "$NETWORK.$number $name" >>/etc/hosts
	echo 1 >/proc/sys/net/ipv4/ip_forward
	ip netns add "$name"
	ip -batch - <<-EOF
		link add to-$name type veth peer name eth0 netns $name
		address add $NETWORK.1 peer $NETWORK.$number dev to-$name
		link set to-$name up
	EOF
	ip -netns "$name" -batch - <<-EOF
		link set lo up
		address add $NETWORK.$number peer $NETWORK.1 dev eth0
		link set eth0 up
		route add $NETWORK.0/24 via $NETWORK.1
	EOF
}

# host_run HOST COMMAND...: what COMMAND mounts stays its own.
host_run() {
	[[ -e /run/netns/$1 ]] || die "no host \"$1\": add it with \"site host add $1\""
	nsenter "--net=/run/netns/$1" unshare --uts --mount sh -c 'hostname "$0" && exec "$@"' "$@"
}

# Adds the host "backup" as the cluster's second controller, and restarts the cluster with it.
backup_add() {
	host_add backup
	conf_set SlurmctldHost=backup "SlurmctldTimeout=${1:-10}"
	cluster_restart
	daemon_start backup
}
