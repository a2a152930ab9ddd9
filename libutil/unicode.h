// SPDX-License-Identifier: GPL-2.0-or-later
/* The UTF-16 of language runtimes, as UTF-8. */
#pragma once

#include <stdint.h>

/** The character that the surrogates @high and @low stand for, or 0 if they are no such pair. */
uint32_t op_join_surrogates(uint32_t high, uint32_t low);

/**
 * Write @character as up to 4 bytes, and return their end. NUL, a lone surrogate and a number
 * beyond Unicode become U+FFFD.
 */
char *op_put_utf8(char *out, uint32_t character);
