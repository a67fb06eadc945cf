#include "tools/agent/task.h"

#include <stdarg.h>

void task_report(struct task *task, enum problem problem, const char *format, ...)
{
	struct problem_report *report = ARRAY_ADD(task->reports, task->report_count);
	va_list args;

	report->problem = problem;
	if (!format)
		return;
	va_start(args, format);
	*ARRAY_ADD(report->lines.items, report->lines.count) = must_vformat(format, args);
	va_end(args);
}

void task_report_all(struct task *task, enum problem problem, const struct names *lines)
{
	struct problem_report *report = ARRAY_ADD(task->reports, task->report_count);

	*report = (struct problem_report){problem, .is_list = true};
	names_add_all(&report->lines, lines, NULL);
}
