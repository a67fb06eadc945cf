# Seeded random choices that are the same with every bash. They answer in REPLY, since a subshell would lose the seed.

seed_dice() {
	DICE=$(($1 * 7919 + 1))
}

# roll N: 0 to N-1.
roll() {
	DICE=$(((DICE * 1103515245 + 12345) % 2147483648))
	REPLY=$(((DICE >> 8) % $1))
}

# chance PERCENT
chance() {
	roll 100
	((REPLY < $1))
}

# pick WORD...
pick() {
	roll $#
	REPLY=${*:REPLY+1:1}
}

# pick_list MOST WORD...: from one to MOST different words, with commas.
pick_list() {
	local list='' count
	roll "$1"
	for ((count = REPLY + 1; count > 0; count--)); do
		pick "${@:2}"
		[[ ,$list, == *,$REPLY,* ]] || list+=${list:+,}$REPLY
	done
	REPLY=$list
}
