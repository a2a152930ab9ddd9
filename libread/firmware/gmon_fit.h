// SPDX-License-Identifier: GPL-2.0-or-later
/* Checks a gmon.out against a build. It has no build-id, but glibc's shows much of the code. */
#pragma once

#include "libimage/binary.h"
#include "libread/firmware/gmon_file.h"

/**
 * Why @file cannot come from @binary, in words for the user; NULL if nothing shows that. If it has
 * the run-time addresses of a PIE, they are changed to link-time addresses.
 */
const char *op_gmon_fit_to_build(struct op_gmon_file *file, struct op_binary *binary);
