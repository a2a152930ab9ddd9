// SPDX-License-Identifier: GPL-2.0-or-later
/* Starting oprofiled in the background. */
#pragma once

#include "libcontrol/control.h"
#include "libcontrol/settings/settings.h"

/**
 * Run the oprofiled that lies beside this program, detached from the terminal and from the caller's
 * descriptors. Returns once the daemon is ready, or with the daemon's error. @reader gets its
 * messages.
 */
int launch_daemon(const struct op_settings *settings, bool paused, bool verbose,
		  const struct op_reply_reader *reader, struct op_error *err);
