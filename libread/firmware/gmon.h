// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the samples and calls of a gmon.out, and checks that they fit the given image. */
#pragma once

#include "libimage/code_map.h"
#include "libread/firmware/pc_samples.h"

/**
 * Fill the empty @samples from the bytes of the file called @name. A file that does not fit
 * @binary is EINVAL; gmon_file.h has the other failures.
 */
int op_gmon_read(const void *data, size_t len, const char *name, struct op_binary *binary,
		 const struct op_code_map *code, const struct op_notices *notices,
		 struct op_error *err, struct op_pc_samples *samples);
