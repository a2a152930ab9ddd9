// SPDX-License-Identifier: GPL-2.0-or-later
/* The state of a running oprofiled, and the functions that its files share. */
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
	/* The client that waits for the start or the shutdown to finish (or -1), and its reply. */
	int waiting;
	struct op_buffer reply;
	bool ending;
};

/** Record and answer requests, until a signal or a request ends the daemon. */
int daemon_serve(struct daemon *daemon, struct op_error *err);

/** May @user control the daemon? Root, the directory's owner and the daemon's own user may. */
bool daemon_trusts(const struct daemon *daemon, uid_t user);

/** Carry out a request from @user, and append its output to @reply. */
int daemon_handle(struct daemon *daemon, const struct op_request *request, uid_t user,
		  struct op_buffer *reply, struct op_error *err);

void daemon_log_status(struct daemon *daemon);

/** Send @state to the service manager, if one started the daemon and asked for notifications. */
void daemon_notify_manager(struct daemon *daemon, const char *state);

/** If the service manager expects pings, set *@ret to a timer that is readable when one is due. */
int daemon_start_watchdog(struct op_error *err, int *ret);
/** Call it when @timer is readable, from the main loop, so that the pings stop if that hangs. */
void daemon_ping_watchdog(struct daemon *daemon, int timer);
