// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcontrol/control.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "libutil/cleanup.h"
#include "libutil/cursor.h"

#define SOCKET_NAME "control"

enum { MAX_REPLY = 256 * 1024, MAX_ERRNO = 4095, PATIENCE_SECONDS = 300 };

/**
 * A socket's path is limited to about 100 bytes, so reach the directory through its descriptor in
 * /proc where possible.
 */
static int make_address(const char *session_dir, int directory, struct op_error *err,
			struct sockaddr_un *ret)
{
	char link[32];

	snprintf(link, sizeof(link), "/proc/self/fd/%d", directory);
	*ret = (struct sockaddr_un){ .sun_family = AF_UNIX };
	if ((size_t)snprintf(ret->sun_path, sizeof(ret->sun_path), "%s/" SOCKET_NAME,
			     access(link, F_OK) == 0 ? link : session_dir) < sizeof(ret->sun_path))
		return 0;
	return op_hint(err, op_fail(err, ENAMETOOLONG, "%s is too long for a socket", session_dir),
		       "Mount /proc, or choose a shorter --session-dir.");
}

/* ---- The client ---- */

static int fail_to_reach(const char *session_dir, struct op_error *err)
{
	if (errno == ENOENT || errno == ECONNREFUSED)
		return op_hint(err,
			       op_fail(err, ENOTCONN, "no daemon is running in %s", session_dir),
			       "Start one with opcontrol --start, or name its --session-dir.");
	return op_hint(err, op_fail_errno(err, "cannot reach a daemon in %s", session_dir),
		       "Check --session-dir, or run as that directory's owner.");
}

static int connect_to_daemon(const char *session_dir, int seconds, struct op_error *err)
{
	OP_AUTO_CLOSE int directory = open(session_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	const struct timeval patience = { .tv_sec = seconds };
	struct sockaddr_un address;
	struct stat status;

	if (directory < 0 || fstatat(directory, SOCKET_NAME, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return fail_to_reach(session_dir, err);
	if (!S_ISSOCK(status.st_mode))
		return op_hint(
			err,
			op_fail(err, ENOTSOCK, "%s/" SOCKET_NAME " is not a socket", session_dir),
			"Move it away, or choose another --session-dir.");
	OP_TRY(make_address(session_dir, directory, err, &address));
	OP_AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) < 0 ||
	    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) < 0 ||
	    connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		return fail_to_reach(session_dir, err);
	return op_take_fd(&fd);
}

int op_reply_decode(const void *data, size_t len, const struct op_reply_reader *reader,
		    struct op_error *err)
{
	struct op_cursor cursor = op_cursor_over(data, len);

	for (;;) {
		uint8_t kind = op_cursor_u8(&cursor);
		uint64_t code = op_cursor_varint(&cursor);
		const char *text = op_cursor_string(&cursor);
		const char *hint = op_cursor_string(&cursor);

		if (cursor.failed || code > MAX_ERRNO)
			return op_hint(
				err, op_fail(err, EBADMSG, "the daemon's answer is not understood"),
				"Use the opcontrol that was installed with it.");
		if (kind == OP_REPLY_RESULT)
			return code ? op_hint(err, op_fail(err, (int)code, "%s", text), "%s",
					      hint) :
				      0;
		if (reader && kind <= OP_REPLY_NOTICE)
			reader->take(reader->context, kind, text, hint);
	}
}

int op_reply_receive(int connection, const struct op_reply_reader *reader, struct op_error *err)
{
	OP_AUTO_FREE char *packet = malloc(MAX_REPLY);
	char end;

	if (!packet)
		return op_fail_memory(err);
	ssize_t len = TEMP_FAILURE_RETRY(recv(connection, packet, MAX_REPLY, 0));

	if (len < 0 && errno == EAGAIN)
		return op_hint(err,
			       op_fail(err, ETIMEDOUT, "the daemon did not answer in %d seconds",
				       PATIENCE_SECONDS),
			       "Check that it is not stopped, and that its disk responds.");
	if (len <= 0)
		return op_hint(err, op_fail(err, EPIPE, "the daemon hung up without answering"),
			       "See opcontrol --status, and samples/oprofiled.log.");
	/* Wait for the connection to close. After a shutdown, that means the daemon has exited. */
	(void)TEMP_FAILURE_RETRY(recv(connection, &end, 1, 0));
	return op_reply_decode(packet, (size_t)len, reader, err);
}

static int call(const char *session_dir, const char *verb, const char *argument, int seconds,
		const struct op_reply_reader *reader, struct op_error *err)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer request = { 0 };

	if (argument && strlen(argument) > NAME_MAX)
		return op_hint(err,
			       op_fail(err, EINVAL, "the name \"%.40s...\" is too long", argument),
			       "It can have %d bytes.", NAME_MAX);
	op_buffer_add_string(&request, verb);
	op_buffer_add_string(&request, argument ? argument : "");
	if (request.failed)
		return op_fail_memory(err);
	OP_AUTO_CLOSE int connection = connect_to_daemon(session_dir, seconds, err);

	if (connection < 0)
		return connection;
	if (send(connection, request.data, request.len, MSG_NOSIGNAL) < 0)
		return fail_to_reach(session_dir, err);
	return op_reply_receive(connection, reader, err);
}

int op_control_call(const char *session_dir, const char *verb, const char *argument,
		    const struct op_reply_reader *reader, struct op_error *err)
{
	return call(session_dir, verb, argument, PATIENCE_SECONDS, reader, err);
}

int op_control_dump(const char *session_dir, int seconds, struct op_error *err)
{
	const int result = call(session_dir, OP_REQUEST_DUMP, NULL, seconds, NULL, err);

	if (result != -ETIMEDOUT && result != -EAGAIN)
		return result;
	return op_hint(
		err,
		op_fail(err, ETIMEDOUT, "the profiler did not write them in %d seconds", seconds),
		"Check that it is not stopped, and that its disk responds.");
}

bool op_control_has_socket(const char *session_dir)
{
	OP_AUTO_CLOSE int directory = open(session_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);

	return faccessat(directory, SOCKET_NAME, F_OK, 0) == 0;
}

/* ---- The daemon ---- */

int op_control_listen(const char *session_dir, const struct op_session_lock *lock,
		      struct op_error *err)
{
	OP_AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct sockaddr_un address;
	struct stat status;

	if (fd < 0)
		return op_fail_errno(err, "cannot create a socket");
	OP_TRY(make_address(session_dir, lock->directory, err, &address));
	if (fstatat(lock->directory, SOCKET_NAME, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	    S_ISSOCK(status.st_mode))
		unlinkat(lock->directory, SOCKET_NAME, 0);

	/*
	 * Anyone may connect, since requests are checked by uid. The mode is set through the umask
	 * because chmod() could follow a link.
	 */
	mode_t mask = umask(0111);
	int bound = bind(fd, (struct sockaddr *)&address, sizeof(address));

	umask(mask);
	if (bound < 0 || listen(fd, SOMAXCONN) < 0)
		return op_hint(err,
			       op_fail_errno(err, "cannot listen on %s/" SOCKET_NAME, session_dir),
			       "Choose a --session-dir where a socket of that name can be made.");
	return op_take_fd(&fd);
}

void op_control_unlisten(const struct op_session_lock *lock, int *listener)
{
	if (*listener >= 0)
		unlinkat(lock->directory, SOCKET_NAME, 0);
	op_close_at(listener);
}

int op_request_receive(int connection, struct op_request *ret)
{
	char packet[sizeof(*ret)];
	ssize_t len = recv(connection, packet, sizeof(packet), MSG_DONTWAIT | MSG_TRUNC);

	if (len < 0 && (errno == EAGAIN || errno == EINTR))
		return -EAGAIN;
	if (len <= 0 || (size_t)len > sizeof(packet))
		return -EBADMSG;
	struct op_cursor cursor = op_cursor_over(packet, (size_t)len);
	const char *verb = op_cursor_string(&cursor);
	const char *argument = op_cursor_string(&cursor);

	if (cursor.failed || !memccpy(ret->verb, verb, '\0', sizeof(ret->verb)) ||
	    !memccpy(ret->argument, argument, '\0', sizeof(ret->argument)))
		return -EBADMSG;
	return 0;
}

static void add_item(struct op_buffer *reply, enum op_reply_kind kind, int code, const char *text,
		     const char *hint)
{
	op_buffer_add_le(reply, kind, 1);
	op_buffer_add_varint(reply, (uint64_t)code);
	op_buffer_add_string(reply, text);
	op_buffer_add_string(reply, hint ? hint : "");
}

void op_reply_add(struct op_buffer *reply, enum op_reply_kind kind, const char *text,
		  const char *hint)
{
	add_item(reply, kind, 0, text, hint);
}

void op_reply_send(int connection, struct op_buffer *reply, int result, const struct op_error *err)
{
	if (result < 0)
		add_item(reply, OP_REPLY_RESULT, -result, err->message, err->hint);
	else
		add_item(reply, OP_REPLY_RESULT, 0, "", NULL);
	if (!reply->failed)
		send(connection, reply->data, reply->len, MSG_DONTWAIT | MSG_NOSIGNAL);
}
