// SPDX-License-Identifier: GPL-2.0-or-later
/* A cmocka group fixture that runs the tests in an empty directory of their own. */
#pragma once

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/unit/unit.h"

static inline int enter_scratch(void **state)
{
	const char *parent = getenv("TMPDIR");
	char *path;

	if (asprintf(&path, "%s/opsample-test-XXXXXX", parent ? parent : "/tmp") < 0)
		return -1;
	*state = mkdtemp(path) ? realpath(path, NULL) : NULL;
	free(path);
	return *state ? chdir(*state) : -1;
}

static inline int remove_scratch_entry(const char *path, OP_UNUSED const struct stat *status,
				       OP_UNUSED int type, OP_UNUSED struct FTW *walk)
{
	return remove(path);
}

static inline int leave_scratch(void **state)
{
	int result = *state ? nftw(*state, remove_scratch_entry, 8, FTW_DEPTH | FTW_PHYS) : 0;

	free(*state);
	return result;
}
