// SPDX-License-Identifier: GPL-2.0-or-later
/* Where a recorder's windows go: a session on disk (session_output.h), or any other sink. */
#pragma once

#include "libformat/sink.h"

/** `{ .sink = &sink }` is an output. Every function is optional. */
struct op_window_output {
	/* Each flush puts the run, its windows, and then the images, names and blocks here. */
	struct op_sink *sink;

	/** Called before each flush. It may change `sink`. */
	int (*begin)(struct op_window_output *output, struct op_error *err);
	/** Called after the flush's last record, to make the records durable. */
	int (*commit)(struct op_window_output *output, struct op_error *err);
	/** The flush failed with @error. Its records will be put again by a later one. */
	void (*abort)(struct op_window_output *output, int error);

	/** Do a few milliseconds of upkeep. It is called while `busy`, between flushes. */
	void (*work)(struct op_window_output *output);
	bool busy;
	/** The upkeep is so far behind that a flush should first give it some time. */
	bool overrun;

	/** Flush early once the pending counts take this much memory. 0 is no limit. */
	size_t max_pending_bytes;

	/** Set it when names that were put earlier are gone. The flusher then puts them again. */
	bool lost_names;
};
