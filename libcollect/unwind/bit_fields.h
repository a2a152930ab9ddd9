// SPDX-License-Identifier: GPL-2.0-or-later
/* The fields of a machine instruction. A field has fewer than 32 bits. */
#pragma once

#include <stdint.h>

static inline uint32_t op_bits(uint32_t word, unsigned int lowest, unsigned int count)
{
	return word >> lowest & ((1U << count) - 1);
}

static inline int32_t op_signed_bits(uint32_t word, unsigned int lowest, unsigned int count)
{
	const int32_t sign = INT32_C(1) << (count - 1);

	return ((int32_t)op_bits(word, lowest, count) ^ sign) - sign;
}
