// SPDX-License-Identifier: GPL-2.0-or-later
/* What one cell of a table can mean as a number. The rest of its column settles which it does. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct op_typed_count {
	bool valid;
	uint64_t value;
	char sole_mark; /* the . or , of "1.234", which could also be a decimal point; else 0 */
	bool rounded; /* as 1.34E+08 may be */
	bool times; /* written as x3 or 3x, which no address is */
	bool plain; /* it has no decimal places, under any reading */
};

/** A whole decimal number: 1234, +1234, 1,234, 1.234, 1 234, 1'234, 1234.00, 1.234E+03 or x12. */
struct op_typed_count op_typed_count(const char *text);

struct op_typed_address {
	bool valid; /* at least one of the next two */
	bool can_be_hex, can_be_decimal;
	bool marked; /* by 0x, $ or a trailing h */
	bool zero_padded;
	uint64_t hex, decimal;
};

struct op_typed_address op_typed_address(const char *text);

/** Is it meant as a number, even one that neither of the above takes, such as -3 or 1.5E+3? */
bool op_looks_numeric(const char *text);
