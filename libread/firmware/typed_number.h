// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Parses one cell of a table in every way that it could be a number. The caller chooses among the
 * readings by looking at the rest of the column.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct op_typed_count {
	bool valid;
	uint64_t value;
	char ambiguous_separator; /* the . or , of "1.234", which could also be a decimal point;
				     else 0 */
	bool rounded; /* an exponent hides some digits, as in 1.34E+08 */
	bool times; /* written as x3 or 3x, which no address is */
	bool plain; /* it has no decimal places, under any reading */
};

/** A whole decimal number: 1234, +1234, 1,234, 1.234, 1 234, 1'234, 1234.00, 1.234E+03 or x12. */
struct op_typed_count op_typed_count(const char *text);

struct op_typed_address {
	bool valid; /* can_be_hex or can_be_decimal is set */
	bool can_be_hex, can_be_decimal;
	bool marked; /* marked as hex by 0x, $ or a trailing h */
	bool zero_padded;
	uint64_t hex, decimal;
};

struct op_typed_address op_typed_address(const char *text);

/** Is @text meant as a number, even if it is no valid count or address, such as -3 or 1.5E+3? */
bool op_looks_numeric(const char *text);
