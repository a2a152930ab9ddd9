// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads a buffer of sampled 32-bit addresses, as a debugger prints it or saves it. */
#pragma once

#include "libimage/code_map.h"
#include "libread/firmware/pc_samples.h"

enum op_word_format {
	OP_WORDS_NONE,
	OP_WORDS_TEXT, /* gdb's x/wx, OpenOCD's mdw or J-Link's mem32 */
	OP_WORDS_LE32,
	OP_WORDS_BE32,
};

/** The names of the formats from OP_WORDS_TEXT on, and then NULL. */
extern const char *const op_word_format_names[];

/**
 * Fill the empty @samples from the bytes of the file called @name. A word of zero is an entry that
 * the firmware has not filled yet, and no sample.
 */
int op_word_dump_read(const void *data, size_t len, enum op_word_format format, const char *name,
		      const struct op_code_map *code, const struct op_notices *notices,
		      struct op_error *err, struct op_pc_samples *samples);

/**
 * The name of the format in which most of the file's samples would lie in @code, or NULL. It is for
 * the advice after a refusal: no file is read in a format that the user did not ask for.
 */
const char *op_word_dump_likely_format(const void *data, size_t len,
				       const struct op_code_map *code);
