/* Gives gcov's counters pages of their own, for counters.c. It needs -fdata-sections. */
SECTIONS {
	.counters : ALIGN(CONSTANT(MAXPAGESIZE)) {
		HIDDEN(counters_start = .);
		*(.bss.__gcov0.*)
		. = ALIGN(CONSTANT(MAXPAGESIZE));
		HIDDEN(counters_end = .);
	}
	HIDDEN(counters_build_id = ADDR(.note.gnu.build-id) + 16);
} INSERT BEFORE .bss;
