// SPDX-License-Identifier: GPL-2.0-or-later
/* A file that is written out of sight, and takes the place of another only once it is whole. */
#pragma once

#include <stdbool.h>

struct op_draft {
	int dir; /* -1 if there is no draft */
	char *path; /* the destination, with its links resolved */
	char name[64]; /* the temporary name in `dir` */
	bool has_name;
};

#define OP_NO_DRAFT ((struct op_draft){ .dir = -1 })

/**
 * Begin a file that is to become @path. Returns its descriptor, which the caller closes, or -1 with
 * errno set. Either way, release @draft with op_draft_deinit().
 */
int op_draft_create(struct op_draft *draft, const char *path);

/** Put the draft, which is open as @fd, in its place. Returns 0, or -1 with errno set. */
int op_draft_publish(struct op_draft *draft, int fd);

/** Remove the draft, unless it has been published. */
void op_draft_deinit(struct op_draft *draft);
