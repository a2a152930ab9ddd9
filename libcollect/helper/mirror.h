// SPDX-License-Identifier: GPL-2.0-or-later
/* A copy in memory of a remote file that is being appended to, which helpers keep up to date. */
#pragma once

#include "libcollect/helper/helpers.h"

struct op_mirror;

struct op_mirror_options {
	struct op_helpers *helpers;
	struct op_job_subject subject;
	/* A new modification time with the same size means that the file was rewritten. */
	bool time_shows_rewrite;
	/* The size that the copy shows, with a hole, once there is no room for the file. */
	off_t size_when_too_large;
};

/** NULL on failure. */
struct op_mirror *op_mirror_create(const struct op_mirror_options *options);
void op_mirror_destroy(struct op_mirror *mirror);

/** Copy from @handle from now on. The mirror takes it over. */
void op_mirror_follow(struct op_mirror *mirror, int handle);

/** The copy, which has the file's modification time too. The mirror owns the descriptor. */
int op_mirror_fd(const struct op_mirror *mirror);

/** Bring the copy up to date, if the file answers in time. False until the first copy is whole. */
bool op_mirror_update(struct op_mirror *mirror);
