/* The steward command: finds the verb, parses its options, and prints help. */
#include <getopt.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/text.h"
#include "tools/command/verb.h"
#include "tools/launcher/release.h"

static const struct verb *const verbs[] = {
#define VERB(name) &verb_##name,
#include "tools/command/verbs.def"
#undef VERB
	NULL,
};

/* getopt's code for an option that has no letter. */
enum { FIRST_LONG_CODE = 256 };

static void print_overview(FILE *out)
{
	fputs("Usage: steward VERB [OPTION]... [ARGUMENT]...\n"
	      "Looks after Slurm's accounts and limits from steward.conf.\n\n",
	      out);
	for (const struct verb *const *verb = verbs; *verb; verb++)
		fprintf(out, "  %-9s%s\n", (*verb)->name, (*verb)->summary);
	fputs("\n\"steward VERB --help\" gives a verb's options and an example.\n"
	      "Exit status: 0 done, 1 failed, 2 wrong usage.\n",
	      out);
}

static void print_help(const struct verb *verb)
{
	printf("Usage: steward %s [OPTION]...%s%s\n%s.\n\n", verb->name, verb->operands ? " " : "",
	       verb->operands ? verb->operands : "", verb->summary);
	for (size_t i = 0; i < verb_option_count(verb); i++) {
		const struct verb_option *option = &verb->options[i];
		char form[64] = "    ";

		if (option->letter)
			snprintf(form, sizeof(form), "-%c, ", option->letter);
		text_append(form, sizeof(form), "--%s %s", option->name,
		            option->argument ? option->argument : "");
		printf("  %-26s%s\n", form, option->help);
	}
	printf("  %-26s%s\n\nExample:\n  %s\n", "-h, --help", "print this help", verb->example);
}

static enum exit_status check_and_run(const struct invocation *call)
{
	const struct verb *verb = call->verb;

	if (call->operand_count < verb->min_operands)
		return verb_misused(call, "%s needs %s", verb->name, verb->operands);
	if (call->operand_count > verb->max_operands)
		return verb_misused(call, "unexpected argument \"%s\"",
		                    call->operands[verb->max_operands]);
	return verb->run(call);
}

/* code is getopt_long's ':' or '?', and word the argument that it refused. */
static enum exit_status refuse_option(const struct invocation *call, const struct option *longs,
                                      int code, const char *word)
{
	if (code == ':')
		return verb_misused(call, "%s needs a value", word);
	for (; longs->name; longs++)
		if (longs->val == optopt)
			return verb_misused(call, "--%s takes no value", longs->name);
	return optopt ? verb_misused(call, "unknown option -%c", optopt)
	              : verb_misused(call, "unknown option %s", word);
}

/* An option with two values is refused: taking the last would silently drop a group or a file. */
static enum exit_status take_option(struct invocation *call, size_t index)
{
	const struct verb_option *option = &call->verb->options[index];

	if (option->argument && !*optarg)
		return verb_misused(call, "--%s needs a value", option->name);
	if (option->argument && call->values[index] && strcmp(call->values[index], optarg) != 0)
		return verb_misused(call, "--%s is given twice: write it once, as --%s %s",
		                    option->name, option->name, option->argument);
	call->values[index] = option->argument ? optarg : "";
	return EXIT_DONE;
}

static enum exit_status parse_and_run(const struct verb *verb, int argc, char **argv)
{
	struct option longs[MAX_VERB_OPTIONS + 2] = {{"help", no_argument, NULL, 'h'}};
	char letters[2 * MAX_VERB_OPTIONS + 3] = ":h";
	struct invocation call = {.verb = verb};

	for (size_t i = 0; i < verb_option_count(verb); i++) {
		const struct verb_option *option = &verb->options[i];

		longs[i + 1] = (struct option){
			option->name, option->argument ? required_argument : no_argument, NULL,
			option->letter ? option->letter : FIRST_LONG_CODE + (int)i};
		if (option->letter)
			text_append(letters, sizeof(letters), "%c%s", option->letter,
			            option->argument ? ":" : "");
	}
	for (int code; (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;) {
		if (code == 'h') {
			print_help(verb);
			return EXIT_DONE;
		}
		if (code == ':' || code == '?')
			return refuse_option(&call, longs, code, argv[optind - 1]);
		for (size_t i = 0; i < verb_option_count(verb); i++)
			if (longs[i + 1].val == code && take_option(&call, i) != EXIT_DONE)
				return EXIT_USAGE;
	}
	call.operands = argv + optind;
	call.operand_count = (size_t)(argc - optind);
	return check_and_run(&call);
}

static const struct verb *find_verb(const char *name)
{
	const struct verb *const *verb = verbs;

	while (*verb && strcmp((*verb)->name, name) != 0)
		verb++;
	return *verb;
}

static enum exit_status dispatch(int argc, char **argv)
{
	if (argc < 2) {
		print_overview(stderr);
		return EXIT_USAGE;
	}
	if (text_list_has("help,--help,-h", argv[1])) {
		const struct verb *asked = argc > 2 ? find_verb(argv[2]) : NULL;

		if (asked)
			print_help(asked);
		else
			print_overview(stdout);
		return EXIT_DONE;
	}
	if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0) {
		release_print();
		return EXIT_DONE;
	}

	const struct verb *verb = find_verb(argv[1]);

	return verb ? parse_and_run(verb, argc - 1, argv + 1)
	            : verb_misused(NULL, "unknown verb \"%s\"", argv[1]);
}

/* As after "steward log | head". */
static bool reader_has_left(void)
{
	struct pollfd out = {.fd = STDOUT_FILENO};

	return poll(&out, 1, 0) == 1 && out.revents & POLLERR;
}

int main(int argc, char **argv)
{
	/* libslurm writes to sockets that may have closed. */
	signal(SIGPIPE, SIG_IGN);
	/* Neither the policy's dates nor the modes of state files are up to the caller. */
	unsetenv("TZ");
	unsetenv("TZDIR");
	umask(S_IRWXG | S_IRWXO);

	const enum exit_status status = dispatch(argc, argv);

	if (fflush(stdout) != 0 || ferror(stdout))
		return reader_has_left() ? EXIT_FAILED
		                         : verb_failed("the output could not be written whole");
	return status;
}
