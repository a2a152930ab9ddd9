// SPDX-License-Identifier: GPL-2.0-or-later
/* Starting oprofiled in the background. */
#pragma once

#include "libcontrol/control.h"
#include "libcontrol/settings/settings.h"

/**
 * Run the oprofiled that lies beside this program, detached from the terminal and from the caller's
 * descriptors. Returns once it is ready, or with its own error. @reader gets what it says.
 */
int launch_daemon(const struct op_settings *settings, bool paused, bool verbose,
		  const struct op_reply_reader *reader, struct op_error *err);
