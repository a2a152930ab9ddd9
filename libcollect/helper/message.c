// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/helper/message.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "libutil/cleanup.h"
#include "libutil/file.h"

/* More bytes than this travel in a memfd, so that one packet always suffices. */
enum { MAX_PACKET_BYTES = 16384 };

struct header {
	size_t len;
	/* Which descriptors are open, and so are in the packet. The memfd is the last. */
	bool has_fd[OP_MESSAGE_FDS + 1];
};

union control {
	struct cmsghdr header;
	char room[CMSG_SPACE((OP_MESSAGE_FDS + 1) * sizeof(int))];
};

void op_message_deinit(struct op_message *message)
{
	op_buffer_deinit(&message->bytes);
	for (size_t i = 0; i < message->fd_count; i++)
		op_close_at(&message->fds[i]);
	*message = (struct op_message){ 0 };
}

void op_message_add_fd(struct op_message *message, int fd)
{
	message->fds[message->fd_count++] = fd;
}

void op_message_lend_fd(struct op_message *message, int fd)
{
	op_message_add_fd(message, fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0));
}

struct op_cursor op_message_take_rest(struct op_message *message)
{
	const size_t start = message->position;

	message->position = message->bytes.len;
	return op_cursor_over(start ? message->bytes.data + start : message->bytes.data,
			      message->position - start);
}

bool op_message_take_bytes(struct op_message *message, void *ret, size_t len)
{
	struct op_cursor rest = op_message_take_rest(message);

	op_cursor_copy(&rest, ret, len);
	message->position -= op_cursor_left(&rest);
	return !rest.failed;
}

const char *op_message_take_string(struct op_message *message)
{
	struct op_cursor rest = op_message_take_rest(message);
	const char *text = op_cursor_string(&rest);

	message->position -= op_cursor_left(&rest);
	return text;
}

int op_message_take_fd(struct op_message *message)
{
	if (message->fds_taken == message->fd_count)
		return -1;
	return op_take_fd(&message->fds[message->fds_taken++]);
}

bool op_message_send(int socket, const struct op_message *message)
{
	const struct op_buffer *bytes = &message->bytes;
	const bool is_long = bytes->len > MAX_PACKET_BYTES;
	OP_AUTO_CLOSE int overflow = is_long ? memfd_create("opsample-message", MFD_CLOEXEC) : -1;
	struct header header;
	struct iovec parts[] = { { &header, sizeof(header) },
				 { bytes->data, is_long ? 0 : bytes->len } };
	union control control = { .room = { 0 } };
	struct msghdr packet = { .msg_iov = parts, .msg_iovlen = OP_COUNT_OF(parts) };
	size_t fd_bytes = 0;

	if (bytes->failed || (is_long && op_write_all(overflow, bytes->data, bytes->len) < 0))
		return false;
	memset(&header, 0, sizeof(header));
	header.len = bytes->len;
	for (size_t i = 0; i <= OP_MESSAGE_FDS; i++) {
		const int unused = i == OP_MESSAGE_FDS ? overflow : -1;
		const int fd = i < message->fd_count ? message->fds[i] : unused;

		header.has_fd[i] = fd >= 0;
		if (fd < 0)
			continue;
		memcpy(CMSG_DATA(&control.header) + fd_bytes, &fd, sizeof(fd));
		fd_bytes += sizeof(fd);
	}
	if (fd_bytes) {
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		control.header.cmsg_len = CMSG_LEN(fd_bytes);
		packet.msg_control = &control;
		packet.msg_controllen = CMSG_SPACE(fd_bytes);
	}
	return sendmsg(socket, &packet, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
}

bool op_message_receive(int socket, struct op_message *ret)
{
	struct header header;
	uint8_t bytes[MAX_PACKET_BYTES];
	struct iovec parts[] = { { &header, sizeof(header) }, { bytes, sizeof(bytes) } };
	union control control = { .room = { 0 } };
	struct msghdr packet = { .msg_iov = parts,
				 .msg_iovlen = OP_COUNT_OF(parts),
				 .msg_control = &control,
				 .msg_controllen = sizeof(control) };
	OP_AUTO_CLOSE int overflow = -1;

	if (TEMP_FAILURE_RETRY(recvmsg(socket, &packet, MSG_CMSG_CLOEXEC)) <= 0)
		return false;
	/* The kernel leaves descriptors out when the receiver has no room for them. */
	struct op_cursor fds =
		op_cursor_over(CMSG_DATA(&control.header),
			       packet.msg_controllen ? control.header.cmsg_len - CMSG_LEN(0) : 0);

	for (size_t i = 0; i <= OP_MESSAGE_FDS; i++) {
		int fd = -1;

		if (header.has_fd[i] && op_cursor_left(&fds))
			op_cursor_copy(&fds, &fd, sizeof(fd));
		if (i < OP_MESSAGE_FDS)
			op_message_add_fd(ret, fd);
		else
			overflow = fd;
	}
	if (header.len <= MAX_PACKET_BYTES) {
		op_buffer_add(&ret->bytes, bytes, header.len);
		return true;
	}
	uint8_t *room = op_buffer_reserve(&ret->bytes, header.len);

	if (room && op_read_at(overflow, room, header.len, 0) == 0)
		ret->bytes.len = header.len;
	return true;
}
