// SPDX-License-Identifier: GPL-2.0-or-later
/* Rewrites one of OProfile's sample files for this machine's ABI, as OProfile's opimport did. */
#pragma once

#include <stdbool.h>

#include "libutil/error.h"

struct op_legacy_conversion {
	const char *abi, *input, *output; /* paths */
	bool force; /* write even if the input is in this machine's ABI */
};

struct op_legacy_converted {
	uint32_t version, header_size; /* of the input */
	bool big_endian;
	uint64_t samples;
};

/**
 * Write the output atomically, creating its directories. The output may be the input file. Without
 * `force`, an input that needs no conversion fails with EALREADY.
 */
int op_legacy_convert(const struct op_legacy_conversion *conversion, struct op_error *err,
		      struct op_legacy_converted *ret);
