#include "tools/command/progress.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static const char *bar_label;
static bool bar_drawn;
static volatile sig_atomic_t interrupted;

static void note_interruption(int signal_number)
{
	(void)signal_number;
	interrupted = 1;
}

void progress_begin(const char *label)
{
	const struct sigaction once = {.sa_handler = note_interruption,
	                               .sa_flags = SA_RESETHAND | SA_RESTART};

	bar_label = label;
	sigaction(SIGINT, &once, NULL);
	sigaction(SIGTERM, &once, NULL);
}

bool progress_report(size_t done, size_t total, void *context)
{
	static const char full[] = "##############################";
	const int width = sizeof(full) - 1;

	(void)context;
	if (total && isatty(STDERR_FILENO)) {
		fprintf(stderr, "\r%s [%-*.*s] %zu/%zu", bar_label, width,
		        (int)(done * width / total), full, done, total);
		bar_drawn = true;
	}
	return !interrupted;
}

void progress_end(void)
{
	if (bar_drawn)
		fputs("\r\033[K", stderr);
	bar_drawn = false;
}
