// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes the samples when a report or opcontrol --dump asks for them. operf listens where a daemon
 * would, and answers every other request as if no daemon were running.
 */
#pragma once

#include "libcollect/recorder/recorder.h"
#include "libcontrol/control.h"

/** Start with NO_DUMP_SERVER. It serves one client at a time. */
struct dump_server {
	const struct op_session_lock *lock;
	int listener, client;
	bool trusts_client;
};

#define NO_DUMP_SERVER ((struct dump_server){ .listener = -1, .client = -1 })

/** Where no socket can be made, reports see only what has been flushed. @lock must outlive it. */
void dump_server_open(struct dump_server *server, const char *session_dir,
		      const struct op_session_lock *lock);
void dump_server_close(struct dump_server *server);

enum { DUMP_SERVER_FDS = 2 };

/** Fill in what to poll. */
void dump_server_watch(const struct dump_server *server, struct pollfd fds[DUMP_SERVER_FDS]);

/** Act on what poll() returned for those. It never waits for a client. */
void dump_server_serve(struct dump_server *server, const struct pollfd fds[DUMP_SERVER_FDS],
		       struct op_recorder *recorder);
