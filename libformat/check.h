// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Checks records against the rules of records.h and the limits of limits.h. Encoders and decoders
 * apply the same checks, so nothing is written that a reader would refuse. Each function returns 0,
 * -EINVAL, -E2BIG or -ENOMEM.
 */
#pragma once

#include "libformat/records.h"
#include "libutil/error.h"

int op_check_limit(uint64_t count, size_t limit, const char *what, struct op_error *err);
int op_check_id(const struct op_id *id, struct op_error *err);

int op_check_run(const struct op_run *run, struct op_error *err);
int op_check_window(const struct op_window *window, struct op_error *err);
int op_check_image(const struct op_image *image, struct op_error *err);
int op_check_names(const struct op_names *names, struct op_error *err);
int op_check_block(const struct op_block *block, struct op_error *err);
