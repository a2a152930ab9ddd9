// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens a session, which is the directory SESSION_DIR/samples/NAME, as an input. */
#pragma once

#include "libformat/select/select.h"

#define OP_SYSTEM_SESSION_DIR "/var/lib/oprofile"
#define OP_LOCAL_SESSION_DIR "oprofile_data"
#define OP_CURRENT_SESSION "current"
#define OP_PREVIOUS_SESSION "previous"

/**
 * Take a snapshot of the session at @path: whole flushes only, whatever its writer does later.
 * Fails with ENOENT if there is no such directory, and with ENODATA if nothing was ever committed
 * to it. Damage is posted to @notices, which must outlive the input, and the rest is still read.
 * Release *@ret with op_input_close().
 */
int op_session_open(const char *path, const struct op_notices *notices, struct op_error *err,
		    struct op_input **ret);

/**
 * Like op_session_open(), but the snapshot begins at a checkpoint before @span, and so serves only
 * for that span and with no other input. Returns NULL if there is no such checkpoint, or anything
 * is amiss: then open the whole session.
 */
struct op_input *op_session_open_recent(const char *path, struct op_span span,
					const struct op_notices *notices);

/** Is the value @session of `session:` a path, rather than a name under samples/? */
bool op_session_is_path(const char *session);

/** The directory that a value of `session:` means. The caller frees it; NULL without memory. */
char *op_session_path(const char *session_dir, const char *session);

typedef int op_session_opener(const char *path, const struct op_notices *notices,
			      struct op_error *err, struct op_input **ret);

/**
 * Open a value of `session:` with @opener, such as op_session_open(), and append it to @inputs.
 * If it is absent or empty, the error says what to do. A @name of NULL is the current session, for
 * a command that takes no `session:`.
 */
int op_session_open_named(op_session_opener *opener, const char *session_dir, const char *name,
			  const struct op_notices *notices, struct op_error *err,
			  op_inputs *inputs);
