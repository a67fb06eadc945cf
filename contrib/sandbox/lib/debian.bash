# Debian's packages: our lists of them, and the host's mirror.

# package_list LIST...
package_list() {
	(cd "$SANDBOX/packages" && sort -u "$@")
}

known_mirror() {
	apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p | grep .
}

# Sets MIRROR to where the host gets Debian from, and hands apt's proxy on to debootstrap.
find_mirror() {
	local proxy=''
	MIRROR=$(known_mirror || { apt-get update -qq >&2 || true && known_mirror; }) ||
		die "the host's apt settings name no Debian mirror"
	# Cloud images name a file that lists the mirrors.
	if [[ $MIRROR == mirror+file:* ]]; then
		MIRROR=${MIRROR%/}
		MIRROR=$(awk '!/^#/ && NF { print $1; exit }' "${MIRROR#mirror+file:}")
	fi
	eval "$(apt-config shell proxy Acquire::http::Proxy)"
	[[ $proxy != *://* ]] || export http_proxy=$proxy
}

# fetch_libmariadb FILE: Debian 12's client library. With that of MariaDB 11.8.9, slurmdbd dies at its first
# query (client error 5027).
fetch_libmariadb() (
	exec 9>"$1.lock"
	flock 9
	[[ ! -f $1 ]] || return 0
	find_mirror
	work=$(mktemp -d) && cd "$work" && mkdir -p lists/partial || exit
	trap 'rm -rf "$work"' EXIT
	echo "deb $MIRROR bookworm main" >sources.list
	apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=- -o Acquire::Languages=none
		-o "Dir::State::Lists=$work/lists" -o Dir::State::Status=/dev/null -o "Dir::Cache=$work" -o APT::Sandbox::User=root)
	"${apt[@]}" update && "${apt[@]}" download libmariadb3 && dpkg-deb --extract libmariadb3_*.deb . &&
		install -m 644 usr/lib/*/libmariadb.so.3 "$1.new" && mv "$1.new" "$1"
)
