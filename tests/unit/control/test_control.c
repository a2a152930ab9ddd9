// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "libcontrol/control.h"
#include "libcontrol/session_log.h"
#include "libutil/cleanup.h"
#include "tests/unit/unit.h"

struct session {
	char path[32];
	struct op_session_lock lock;
};

static int lock_new_session(void **state)
{
	struct session *session = malloc(sizeof(*session));

	*state = session;
	if (!session)
		return -1;
	*session = (struct session){ "/tmp/opsample-XXXXXX", OP_NO_SESSION_LOCK };
	return mkdtemp(session->path) ?
		       op_session_lock(session->path, OP_PATH_OWN_LINKS, NULL, &session->lock) :
		       -1;
}

static int remove_entry(const char *path, OP_UNUSED const struct stat *status, OP_UNUSED int kind,
			OP_UNUSED struct FTW *place)
{
	return remove(path);
}

static int remove_session(void **state)
{
	OP_AUTO_FREE struct session *session = *state;

	op_session_unlock(&session->lock);
	return nftw(session->path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

TEST(the_lock_has_one_holder)
{
	OP_AUTO(op_session_unlock) struct op_session_lock second = OP_NO_SESSION_LOCK;
	struct session *session = *state;
	struct op_error err;

	assert_int_equal(op_session_lock(session->path, OP_PATH_OWN_LINKS, &err, &second), -EBUSY);
	op_session_unlock(&session->lock);
	assert_ok(op_session_lock(session->path, OP_PATH_OWN_LINKS, &err, &second));
}

TEST(a_socket_that_a_crash_left_means_no_daemon)
{
	struct session *session = *state;
	struct op_error err;
	int listener;

	for (int run = 0; run < 2; run++) {
		assert_int_equal(op_control_call(session->path, OP_REQUEST_DUMP, NULL, NULL, &err),
				 -ENOTCONN);
		assert_ok(listener = op_control_listen(session->path, &session->lock, &err));
		close(listener);
	}
}

TEST(the_log_is_bounded_and_follows_no_link)
{
	OP_AUTO(op_log_close) struct op_log log = OP_UNOPENED_LOG;
	struct session *session = *state;
	const struct op_recorder_options options = { .session_dir = session->path };
	const int directory = session->lock.directory;
	struct op_error err;
	struct stat status;

	assert_int_equal(mkdirat(directory, "samples", 0700), 0);
	assert_int_equal(symlinkat("../elsewhere", directory, "samples/link"), 0);
	assert_int_equal(op_log_open(&log, &session->lock, "link", &options, &err), -ELOOP);
	op_log_close(&log);
	assert_ok(op_log_open(&log, &session->lock, "log", &options, &err));
	for (int i = 0; i < 5 * OP_LOG_MAX / 1000; i++)
		op_log_printf(&log, "%1000d", i);
	assert_int_equal(fstatat(directory, "samples/log", &status, 0), 0);
	assert_in_range(status.st_size, 1000, OP_LOG_MAX);
	assert_int_equal(fstatat(directory, "samples/log.old", &status, 0), 0);
	assert_in_range(status.st_size, OP_LOG_MAX / 2, OP_LOG_MAX);
}

static void collect_text(void *context, enum op_reply_kind kind, const char *text, const char *hint)
{
	op_buffer_printf(context, "%d %s %s;", (int)kind, text, hint);
}

TEST(a_reply_carries_the_daemons_error_and_no_part_of_it_passes)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer reply = { 0 };
	OP_AUTO(op_buffer_deinit) struct op_buffer seen = { 0 };
	const struct op_reply_reader reader = { collect_text, &seen };
	const struct op_error failure = { "the disk is full", "Make room." };
	struct op_error err;
	int ends[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
	op_reply_add(&reply, OP_REPLY_NOTICE, "mind", "this");
	op_reply_send(ends[0], &reply, -ENOSPC, &failure);
	close(ends[0]);
	assert_int_equal(op_reply_receive(ends[1], &reader, &err), -ENOSPC);
	assert_string_equal(err.message, failure.message);
	assert_string_equal(err.hint, failure.hint);
	assert_string_equal(op_buffer_text(&seen), "3 mind this;");
	assert_int_equal(op_reply_receive(ends[1], &reader, &err), -EPIPE);
	close(ends[1]);
	for (size_t len = 0; len < reply.len; len++)
		assert_int_equal(op_reply_decode(reply.data, len, NULL, &err), -EBADMSG);
}

TEST(only_a_whole_request_is_taken)
{
	static const char whole[] = "save\0name";
	struct op_request request;
	int ends[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
	assert_int_equal(op_request_receive(ends[1], &request), -EAGAIN);
	for (size_t len = 1; len <= sizeof(whole); len++) {
		assert_int_equal(send(ends[0], whole, len, 0), len);
		assert_int_equal(op_request_receive(ends[1], &request),
				 len < sizeof(whole) ? -EBADMSG : 0);
	}
	assert_string_equal(request.verb, OP_REQUEST_SAVE);
	assert_string_equal(request.argument, "name");
	close(ends[0]);
	close(ends[1]);
}

#define IN_SESSION(test) cmocka_unit_test_setup_teardown(test, lock_new_session, remove_session)

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_SESSION(the_lock_has_one_holder),
		IN_SESSION(a_socket_that_a_crash_left_means_no_daemon),
		IN_SESSION(the_log_is_bounded_and_follows_no_link),
		cmocka_unit_test(a_reply_carries_the_daemons_error_and_no_part_of_it_passes),
		cmocka_unit_test(only_a_whole_request_is_taken),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
