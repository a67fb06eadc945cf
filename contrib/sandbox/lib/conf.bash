# Edits to slurm.conf and the files that follow from it.

# What a line replaces: its key or, where the key repeats, its first pair.
line_identity() {
	case ${1,,} in
	nodename=* | partitionname=* | nodeset=* | slurmctldhost=*) echo "${1%% *}" ;;
	include\ *) echo "$1" ;;
	*) echo "${1%%=*}" ;;
	esac
}

# replace_line FILE IDENTITY [LINE]: in place, so that the file keeps its owner and mode.
replace_line() {
	local line lines=() identity=${2,,} pending=${3-}
	while IFS= read -r line; do
		if [[ ${line,,} != "$identity" && ${line,,} != "$identity"[=\ ]* ]]; then
			lines+=("$line")
		elif [[ $pending ]]; then
			lines+=("$pending")
			pending=''
		fi
	done <"$1"
	printf '%s\n' "${lines[@]}" ${pending:+"$pending"} >"$1"
}

# set_line FILE LINE
set_line() {
	replace_line "$1" "$(line_identity "$2")" "$2"
}

# slurmctld drops a node whose name does not resolve. These get an address with no route to it.
name_nodes() {
	scontrol show hostnames "$1" | sed "/^n1\$/d; s/^/$NETWORK.254 /" >>/etc/hosts
}

conf_set() {
	local line
	for line in "$@"; do
		[[ $line == *[=\ ]* ]] || die "\"$line\" is not a slurm.conf line"
		if [[ ${line,,} == nodename=* ]]; then
			[[ $line =~ =([^ ]+) ]] && name_nodes "${BASH_REMATCH[1]}"
		fi
		set_line "$SLURM_CONF" "$line"
	done
}

conf_unset() {
	local identity
	for identity in "$@"; do
		replace_line "$SLURM_CONF" "$identity"
	done
}

# Prints a gres.conf for the Gres= of node n1, making a stand-in device for each unit.
fake_gres() {
	local gres name type count first=0 unit
	for gres in $(sed -nE 's/^NodeName=n1 .*Gres=([^ ]+).*/\1/Ip' "$SLURM_CONF" | tr , ' '); do
		IFS=: read -r name type count <<<"$gres"
		[[ $count ]] || count=$type type=''
		for ((unit = first; unit < first + count; unit++)); do
			[[ -e /run/gres$unit ]] || mknod "/run/gres$unit" c 1 3
			echo "Name=$name ${type:+Type=$type }File=/run/gres$unit"
		done
		first=$unit
	done
}

# conf_gpus [TYPE:]COUNT...: gives n1 these GPUs, and has accounting track them.
conf_gpus() {
	local gpu gres='' tres=gres/gpu node
	for gpu in "$@"; do
		gres+=,gpu:$gpu
		[[ $gpu != *:* ]] || tres+=,gres/gpu:${gpu%:*}
	done
	node=$(sed -nE '/^NodeName=n1 /{s/ Gres=[^ ]+//;p}' "$SLURM_CONF")
	conf_set GresTypes=gpu "AccountingStorageTRES=$tres" "$node Gres=${gres#,}"
}
