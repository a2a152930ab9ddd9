// SPDX-License-Identifier: GPL-2.0-or-later
/* What OProfile's opimport did: rewriting one of its sample files for this machine's ABI. */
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
 * Replace the output, which may be the input, in one step; its directories are created. Without
 * `force`, an input that needs no conversion is EALREADY.
 */
int op_legacy_convert(const struct op_legacy_conversion *conversion, struct op_error *err,
		      struct op_legacy_converted *ret);
