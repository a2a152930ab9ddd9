// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The place that an archive is written to: a file or stream (to_file.c), or a directory
 * (to_tree.c). The output appears under its name only when it is complete.
 */
#pragma once

#include "libformat/archive/packed.h"
#include "libformat/sink.h"

/** The operations of a destination. Each implementation embeds this struct in its own. */
struct destination {
	const char *name; /* for messages */
	struct op_sink *sink;
	int (*pack)(struct destination *to, const struct op_packed_key *key, int fd,
		    const char *path, struct op_error *err);
	int (*finish)(struct destination *to, struct op_error *err, uint64_t *size);
	/** Free the destination, and remove its output unless finish() succeeded. */
	void (*close)(struct destination *to);
	bool cut; /* set before finish() if the windows count samples that were left out */
};

/* Both functions borrow their string arguments. If *@ret is set, close it even after a failure. */
int open_file_destination(const char *path, struct op_error *err, struct destination **ret);
int open_tree_destination(const char *path, const char *session, struct op_error *err,
			  struct destination **ret);

static inline void destination_close_at(struct destination **to)
{
	if (*to)
		(*to)->close(*to);
}
