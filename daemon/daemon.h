// SPDX-License-Identifier: GPL-2.0-or-later
/* The state of a running oprofiled. */
#pragma once

#include "libcontrol/control.h"
#include "libcontrol/session_log.h"
#include "libcontrol/settings/plan.h"

struct daemon {
	struct op_settings settings;
	struct op_plan plan;
	struct op_recorder *recorder;
	struct op_session_lock lock;
	struct op_log log;
	int listener, signals;
	bool verbose;
	/* Whoever waits for the start or for the shutdown, or -1; and what they are to be told. */
	int waiting;
	struct op_buffer reply;
	bool ending;
};

/** Answer requests and record, until a signal or a request ends it. */
int daemon_serve(struct daemon *daemon, struct op_error *err);

/** Root, the session directory's owner and the daemon's own user control it. */
bool daemon_trusts(const struct daemon *daemon, uid_t user);

/** Carry out a request from @user, and add what it has to say to @reply. */
int daemon_handle(struct daemon *daemon, const struct op_request *request, uid_t user,
		  struct op_buffer *reply, struct op_error *err);

void daemon_log_status(struct daemon *daemon);

/** Tell a service manager, if one started the daemon and asks to be told. */
void daemon_notify_manager(struct daemon *daemon, const char *state);
