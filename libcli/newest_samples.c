// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcli/newest_samples.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "libcli/messages.h"
#include "libcontrol/control.h"
#include "libformat/session/directory.h"
#include "libformat/session/session.h"
#include "libutil/cleanup.h"

enum { PATIENCE_SECONDS = 20 };

static bool reads_current_session(const struct op_spec *spec)
{
	for (size_t i = 0; !spec->archives.len && !spec->fleets.len && i < spec->sessions.len;
	     i++) {
		if (!strcmp(spec->sessions.items[i], OP_CURRENT_SESSION))
			return true;
	}
	return false;
}

/* Somebody who may not read the session has no use for a flush, and does not get to cause one. */
static bool may_lack_samples(const char *session_dir, struct op_span span)
{
	OP_AUTO_CLOSE int dir = open(session_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct stat journal;

	if (fstatat(dir, "samples/" OP_CURRENT_SESSION "/" OP_JOURNAL_NAME, &journal, 0) < 0)
		return errno == ENOENT;
	return span.until / OP_NS_PER_SECOND >= journal.st_mtime;
}

bool op_ask_for_newest_samples(const struct op_spec *spec, const char *session_dir,
			       const struct op_notices *notices)
{
	struct op_error err;

	if (!reads_current_session(spec) || !op_control_has_socket(session_dir) ||
	    !may_lack_samples(session_dir, spec->span))
		return false;
	op_print_status("Asking the profiler for its newest samples");
	const int result = op_control_dump(session_dir, PATIENCE_SECONDS, &err);

	op_print_status("");
	/* A crashed recorder leaves its socket, and one that is ending writes unasked. */
	if (result < 0 && result != -ENOTCONN && result != -EPIPE)
		op_notify(notices, err.hint, "the newest samples may be missing: %s", err.message);
	return true;
}
