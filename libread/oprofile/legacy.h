// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads sessions that OProfile 0.9.2 to 1.4 wrote, in any ABI. See docs/oprofile-data.md. */
#pragma once

#include "libformat/input.h"

/** Is @path a directory with OProfile's {root} or {kern} in it? */
bool op_legacy_is_session(const char *path);

/**
 * Read the session at @path into memory, as one run with one window. A damaged file fails it,
 * since nothing says how many samples would be missing; a session with no samples is ENODATA.
 * Files that are passed over are posted to @notices. Release *@ret with op_input_close().
 */
int op_legacy_open(const char *path, const struct op_notices *notices, struct op_error *err,
		   struct op_input **ret);

/** Open the session at @path, whether OProfile or opsample wrote it. */
int op_any_session_open(const char *path, const struct op_notices *notices, struct op_error *err,
			struct op_input **ret);
