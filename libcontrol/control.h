// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * How opcontrol talks to the daemon: one packet each way on SESSION_DIR/control, a SOCK_SEQPACKET
 * socket. A request is a verb and an argument, each ended by a NUL. A reply is a run of items: a
 * kind (one byte), an errno (a varint), a text and a hint. Its last item is the result.
 */
#pragma once

#include <limits.h>

#include "libcontrol/control_lock.h"
#include "libutil/buffer.h"

#define OP_REQUEST_START "start"
#define OP_REQUEST_STOP "stop"
#define OP_REQUEST_DUMP "dump"
#define OP_REQUEST_RESET "reset"
#define OP_REQUEST_SAVE "save" /* the argument is the name */
#define OP_REQUEST_SHUTDOWN "shutdown"
#define OP_REQUEST_STATUS "status"
/* The reply has a line for each of op_settings_arguments(). */
#define OP_REQUEST_SETTINGS "settings"

enum op_reply_kind {
	OP_REPLY_RESULT,
	OP_REPLY_OUTPUT, /* a line for stdout */
	OP_REPLY_NOTE, /* a line for stderr */
	OP_REPLY_NOTICE, /* a warning, perhaps with a hint */
};

/* ---- The client ---- */

/** Receives a reply's items before the result. Escape the texts before printing them. */
struct op_reply_reader {
	void (*take)(void *context, enum op_reply_kind kind, const char *text, const char *hint);
	void *context;
};

/**
 * Send a request, and wait until it has been carried out. Returns the daemon's own result, or
 * ENOTCONN if none is running. @argument and @reader may be NULL.
 */
int op_control_call(const char *session_dir, const char *verb, const char *argument,
		    const struct op_reply_reader *reader, struct op_error *err);

/** Ask the daemon or operf to write its samples. Fails with ETIMEDOUT after @seconds. */
int op_control_dump(const char *session_dir, int seconds, struct op_error *err);

/** Wait for a reply on @connection, and for its other end to close. EPIPE if none came. */
int op_reply_receive(int connection, const struct op_reply_reader *reader, struct op_error *err);

int op_reply_decode(const void *data, size_t len, const struct op_reply_reader *reader,
		    struct op_error *err);

/** Does the control socket exist? A daemon removes it when it exits, but not if it crashes. */
bool op_control_has_socket(const char *session_dir);

/* ---- The daemon. Nothing here blocks ---- */

/**
 * Create the listening socket, replacing any that a crash left. Returns it, or a negative errno.
 */
int op_control_listen(const char *session_dir, const struct op_session_lock *lock,
		      struct op_error *err);
/** Close and remove the socket, if *@listener is open. The lock must still be held. */
void op_control_unlisten(const struct op_session_lock *lock, int *listener);

struct op_request {
	char verb[32], argument[NAME_MAX + 1];
};

/** Read a request. Fails with EAGAIN if none has arrived, or EBADMSG if the packet is malformed. */
int op_request_receive(int connection, struct op_request *ret);

/** Append an item to @reply. @hint may be NULL. */
void op_reply_add(struct op_buffer *reply, enum op_reply_kind kind, const char *text,
		  const char *hint);
/**
 * Append @result, with @err if it is a failure, and send @reply. The reply is dropped if sending it
 * would block.
 */
void op_reply_send(int connection, struct op_buffer *reply, int result, const struct op_error *err);
