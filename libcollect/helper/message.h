// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the recorder and a helper send each other: bytes, and a few descriptors. Both run the same
 * program, so a struct without pointers travels as its bytes.
 */
#pragma once

#include "libutil/buffer.h"
#include "libutil/cursor.h"

enum { OP_MESSAGE_FDS = 3 };

/** A zeroed message is empty. Reading past its end gives zeros, and -1 for a descriptor. */
struct op_message {
	struct op_buffer bytes;
	size_t position; /* of the next byte to take */
	int fds[OP_MESSAGE_FDS]; /* owned; any may be -1 */
	size_t fd_count, fds_taken;
};

void op_message_deinit(struct op_message *message);

#define op_message_add(message, value) op_buffer_add(&(message)->bytes, &(value), sizeof(value))
/** @message takes @fd over. It may be -1. */
void op_message_add_fd(struct op_message *message, int fd);
/** Add a duplicate of @fd, which may be -1. */
void op_message_lend_fd(struct op_message *message, int fd);

/** Copy the next @len bytes to @ret. If there are not that many, zero it and return false. */
bool op_message_take_bytes(struct op_message *message, void *ret, size_t len);
#define op_message_take(message, ret) op_message_take_bytes(message, ret, sizeof(*(ret)))
/** The next string, in place. */
const char *op_message_take_string(struct op_message *message);
/** All the bytes that are left, in place. */
struct op_cursor op_message_take_rest(struct op_message *message);
/** The next descriptor, which becomes the caller's. */
int op_message_take_fd(struct op_message *message);

/** Send @message on a SOCK_SEQPACKET socket, without waiting. */
bool op_message_send(int socket, const struct op_message *message);
/** Wait for a message, and fill the empty @ret. False if the other side has gone. */
bool op_message_receive(int socket, struct op_message *ret);
