// SPDX-License-Identifier: GPL-2.0-or-later
/* Release resources at the end of their scope. Never mix these with goto. */
#pragma once

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define OP_AUTO(function) __attribute__((cleanup(function)))
#define OP_AUTO_FREE OP_AUTO(op_free_at)
#define OP_AUTO_CLOSE OP_AUTO(op_close_at)

/** Define DESTROY_at(), so that `OP_AUTO(DESTROY_at) TYPE *p` destroys a non-NULL p. */
#define OP_DEFINE_CLEANUP(type, destroy) \
	static inline __attribute__((unused)) void destroy##_at(__typeof__(type) **pointer) \
	{ \
		if (*pointer) \
			destroy(*pointer); \
	}

OP_DEFINE_CLEANUP(DIR, closedir)
OP_DEFINE_CLEANUP(FILE, fclose)

/** Move a pointer out of a variable that has a cleanup. */
#define OP_TAKE(variable) \
	({ \
		__typeof__(variable) taken_ = (variable); \
		(variable) = NULL; \
		taken_; \
	})

static inline void op_free_at(void *pointer)
{
	free(*(void **)pointer);
}

/** Close *@fd if it is open and set it to -1. errno is kept. */
static inline void op_close_at(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

static inline int op_take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}
