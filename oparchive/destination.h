// SPDX-License-Identifier: GPL-2.0-or-later
/* Where an archive goes. Nothing appears under its name until all of it is written. */
#pragma once

#include "libformat/archive/packed.h"
#include "libformat/sink.h"

/** Embed it. */
struct destination {
	const char *name; /* for messages */
	struct op_sink *sink;
	int (*pack)(struct destination *to, const struct op_packed_key *key, int fd,
		    const char *path, struct op_error *err);
	int (*finish)(struct destination *to, struct op_error *err, uint64_t *size);
	/** Removes what was not finished. */
	void (*close)(struct destination *to);
};

/* Each borrows its strings. Close *@ret, if it is set, even after a failure. */
int open_file_destination(const char *path, struct op_error *err, struct destination **ret);
int open_tree_destination(const char *path, const char *session, struct op_error *err,
			  struct destination **ret);

static inline void destination_close_at(struct destination **to)
{
	if (*to)
		(*to)->close(*to);
}
