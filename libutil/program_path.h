// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding the file that a command's name would run. */
#pragma once

#include <limits.h>

/** Returns 0 if @path can be run, or else the errno that exec would give. */
int op_why_not_runnable(const char *path);

/**
 * Set @path to the program @name, which is looked for in $PATH unless it has a slash. Returns as
 * op_why_not_runnable() does.
 */
int op_find_program(const char *name, char path[PATH_MAX]);
