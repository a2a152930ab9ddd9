// SPDX-License-Identifier: GPL-2.0-or-later
/* opcontrol's actions, such as --start and --dump, with one function for each. */
#pragma once

#include "libcontrol/control.h"
#include "libcontrol/settings/file.h"

/** One call of opcontrol, with its settings read and checked. */
struct call {
	struct op_settings settings; /* the stored settings, overridden by the command line */
	struct op_daemonrc *daemonrc; /* NULL with --no-daemonrc, or if it is not needed */
	bool changed; /* the command line gave settings */
	bool stored_session; /* the stored settings are meant for the directory in use */
	const char *session_dir; /* of the daemon that is addressed */
	const char *argument; /* the action's argument, such as the name for --save */
	bool verbose;
};

/** Prints a reply's output on stdout, and its notes and warnings on stderr. */
extern const struct op_reply_reader print_reply;

/** Does a daemon answer in @session_dir? */
bool daemon_runs_in(const char *session_dir);

int action_init(struct call *call, struct op_error *err);
int action_deinit(struct call *call, struct op_error *err);
int action_setup(struct call *call, struct op_error *err);
int action_start_daemon(struct call *call, struct op_error *err);
int action_start(struct call *call, struct op_error *err);
int action_dump(struct call *call, struct op_error *err);
int action_stop(struct call *call, struct op_error *err);
int action_shutdown(struct call *call, struct op_error *err);
int action_reset(struct call *call, struct op_error *err);
int action_save(struct call *call, struct op_error *err);
int action_status(struct call *call, struct op_error *err);
int action_list_events(struct call *call, struct op_error *err);
