// SPDX-License-Identifier: GPL-2.0-or-later
/* Reading a file of Callgrind's or Cachegrind's into its parts, and checking that it is whole. */
#pragma once

#include <stdio.h>

#include "libread/callgrind/part.h"

/** A zeroed one is empty. */
struct op_callgrind_file {
	OP_ARRAY(struct op_callgrind_part) parts; /* finished; no two have the same id */
	struct op_dict strings;
};

void op_callgrind_file_deinit(struct op_callgrind_file *file);

/** Do the first @len bytes of a file look like the header of one of these? */
bool op_callgrind_has_header(const uint8_t *head, size_t len);

/** Fill the zeroed @file from @stream. A fault fails with EBADMSG, naming @name and the line. */
int op_callgrind_parse(FILE *stream, const char *name, const struct op_notices *notices,
		       struct op_error *err, struct op_callgrind_file *file);
