#include "tests/unit/kit.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/wire/frame.h"
#include "common/wire/heartbeat.h"

struct line {
	int ends[2];
	struct frame_reader reader;
	struct frame frame;
	struct error err;
};

static int connect_ends(void **state)
{
	struct line *line = *state = must_alloc(1, sizeof(*line));

	return socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, line->ends);
}

static int hang_up(void **state)
{
	struct line *line = *state;

	close(line->ends[0]);
	close(line->ends[1]);
	frame_reader_clear(&line->reader);
	free(line->frame.payload);
	free(line);
	return 0;
}

static enum frame_status feed(struct line *line, const char *bytes, size_t size)
{
	assert_int_equal(write(line->ends[0], bytes, size), size);
	return frame_read(&line->reader, line->ends[1], 100, &line->frame, &line->err);
}

static void the_format_on_the_wire_is_fixed(void **state)
{
	struct line *line = *state;
	char bytes[16];

	assert_true(frame_write(line->ends[0], FRAME_LOG_INFO, "hi", 2));
	assert_int_equal(read(line->ends[1], bytes, sizeof(bytes)), 10);
	assert_memory_equal(bytes, "ST\1\3\0\0\0\2hi", 10);
}

static void a_frame_may_come_a_byte_at_a_time(void **state)
{
	struct line *line = *state;
	const char bytes[] = "ST\1\3\0\0\0\2hi";

	for (size_t i = 0; i < 9; i++)
		assert_int_equal(feed(line, bytes + i, 1), FRAME_PENDING);
	assert_int_equal(feed(line, bytes + 9, 1), FRAME_WHOLE);
	assert_int_equal(line->frame.type, FRAME_LOG_INFO);
	assert_string_equal(line->frame.payload, "hi");
}

static void a_bad_header_is_refused_with_its_cause(void **state)
{
	static const char *const cases[][2] = {
		{"GET / HT", "not in steward's format"},
		{"ST\2\3\0\0\0\0", "version 2, not 1"},
		{"ST\1\3\0\0\0\145", "101 bytes, past the limit of 100"},
	};
	struct line *line = *state;

	for (size_t i = 0; i < 3; i++) {
		assert_int_equal(feed(line, cases[i][0], FRAME_HEADER_SIZE), FRAME_BROKEN);
		assert_contains(line->err.text, cases[i][1]);
		frame_reader_clear(&line->reader);
	}
}

static void a_frame_that_is_cut_short_is_never_whole(void **state)
{
	struct line *line = *state;

	assert_int_equal(feed(line, "ST\1\3\0\0\0\2h", 9), FRAME_PENDING);
	shutdown(line->ends[0], SHUT_WR);
	assert_int_equal(frame_read(&line->reader, line->ends[1], 100, &line->frame, &line->err),
	                 FRAME_CLOSED);
	assert_false(frame_write(line->ends[0], FRAME_LOG_INFO, "", 0));
	assert_int_equal(errno, EPIPE);
}

/* The plugin relies on this to pass reports on without ever waiting. */
static void a_full_socket_takes_a_report_whole_or_not_at_all(void **state)
{
	struct line *line = *state;
	const struct event event = {.uid = 7};
	size_t unread = 0;

	while (frame_write(line->ends[0], FRAME_EVENT, &event, sizeof(event)))
		unread++;
	assert_int_equal(errno, EAGAIN);
	for (struct frame frame; frame_read(&line->reader, line->ends[1], sizeof(event), &frame,
	                                    &line->err) == FRAME_WHOLE;
	     unread--)
		free(frame.payload);
	assert_int_equal(unread, 0);
	assert_int_equal(line->reader.received, 0);
}

static void a_heartbeat_must_add_up(void **state)
{
	const size_t size = sizeof(struct heartbeat) + sizeof(struct answer);
	struct heartbeat *heartbeat = must_alloc(1, size);
	struct error err;

	(void)state;
	assert_null(heartbeat_check(heartbeat, size, &err));
	heartbeat->answer_count = 1;
	heartbeat->answers[0] = (struct answer){.wait_id = 5, .uid = 1000};
	assert_non_null(heartbeat_check(heartbeat, size, &err));
	assert_non_null(heartbeat_find(heartbeat, 5, 1000));
	assert_null(heartbeat_find(heartbeat, 5, 1001));
	memset(heartbeat->answers[0].text, 'x', MESSAGE_SIZE);
	assert_null(heartbeat_check(heartbeat, size, &err));
	free(heartbeat);
}

#define ON_A_LINE(test) cmocka_unit_test_setup_teardown(test, connect_ends, hang_up)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_A_LINE(the_format_on_the_wire_is_fixed),
		ON_A_LINE(a_frame_may_come_a_byte_at_a_time),
		ON_A_LINE(a_bad_header_is_refused_with_its_cause),
		ON_A_LINE(a_frame_that_is_cut_short_is_never_whole),
		ON_A_LINE(a_full_socket_takes_a_report_whole_or_not_at_all),
		cmocka_unit_test(a_heartbeat_must_add_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
