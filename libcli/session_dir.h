// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses the session directory for a command that was given no --session-dir. */
#pragma once

#include <limits.h>

#include "libformat/spec/spec.h"

/**
 * Returns op_default_session_dir(), unless that is the system's and lacks the session that @spec
 * names. The result is then the daemon's directory, in @found, if that has the session: the one in
 * the stored settings, or else that of the only daemon that is running. Prints why, if the choice
 * may surprise.
 */
const char *op_choose_session_dir(const struct op_spec *spec, char found[PATH_MAX]);
