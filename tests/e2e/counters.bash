# The agent's counters, as `steward status` gives them: `load counters`.

counter() {
	steward status --json | jq ".counters.$1"
}

# The last full read comes 6 s after the one before it.
reads_have_ended() {
	holds_for 7 prints "$(counter reloads)" counter reloads
}
