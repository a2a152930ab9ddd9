// SPDX-License-Identifier: GPL-2.0-or-later
/* Fails, cuts short or dies at the Nth write, sync or rename. Link with $(WRAP_FOR_FAULTS). */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "libutil/error.h"

enum fault_kind { FAIL_ONCE, FAIL_FROM_NOW, DIE };

static struct {
	enum fault_kind kind;
	int countdown; /* 0: no fault is planned */
	bool struck;
} plan;

enum { DIED = 42 };

static bool is_due(void)
{
	if (plan.countdown && !--plan.countdown)
		return plan.struck = true;
	return plan.struck && plan.kind == FAIL_FROM_NOW;
}

static int strike(void)
{
	if (plan.kind == DIE)
		_exit(DIED);
	errno = ENOSPC;
	return -1;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__typeof__(write) __real_write, __wrap_write;
__typeof__(renameat) __real_renameat, __wrap_renameat;
__typeof__(fsync) __wrap_fsync, __wrap_fdatasync;

ssize_t __wrap_write(int fd, const void *data, size_t len)
{
	if (!is_due())
		return __real_write(fd, data, len);
	return __real_write(fd, data, len / 3) < 0 ? -1 : strike();
}

int __wrap_renameat(int from_dir, const char *from, int to_dir, const char *to)
{
	return is_due() ? strike() : __real_renameat(from_dir, from, to_dir, to);
}

int __wrap_fsync(OP_UNUSED int fd)
{
	return is_due() ? strike() : 0;
}

int __wrap_fdatasync(int fd)
{
	return __wrap_fsync(fd);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
