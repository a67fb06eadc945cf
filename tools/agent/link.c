#include "tools/agent/link.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void link_send(enum frame_type type, const void *payload, size_t size)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&lock);
	if (!frame_write(AGENT_SOCKET_FD, type, payload, size))
		_exit(0);
	pthread_mutex_unlock(&lock);
}

__attribute__((format(printf, 2, 0))) static void send_line(enum frame_type type,
                                                            const char *format, va_list args)
{
	char line[2000];

	vsnprintf(line, sizeof(line), format, args);
	link_send(type, line, strlen(line));
}

void link_info(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	send_line(FRAME_LOG_INFO, format, args);
	va_end(args);
}

void link_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	send_line(FRAME_LOG_ERROR, format, args);
	va_end(args);
}
