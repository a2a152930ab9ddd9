// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding the machine code behind a profile's samples, so that it can be disassembled. */
#pragma once

#include "libdebuginfo/code_view.h"
#include "libprofile/model/profile.h"

/** A zeroed one is empty. */
struct op_image_code {
	struct op_profile_image *image;
	struct op_found_image found;
	struct op_code_view view; /* filled by op_image_code_read() */
};

/**
 * Search for the binary of @image, for the zeroed @code. `found.status` gives the outcome, and a
 * notice says that @samples samples have no code if a file was sought in vain.
 */
int op_image_code_find(struct op_image_code *code, struct op_profile_image *image,
		       struct op_finder *finder, uint64_t samples, const struct op_notices *notices,
		       struct op_error *err);

/** Read the symbols and sections of the binary that was found. */
int op_image_code_read(struct op_image_code *code, struct op_error *err);
void op_image_code_deinit(struct op_image_code *code);

/** Some instructions of one section, by their addresses in the binary. */
struct op_instruction_range {
	struct op_code_section section;
	uint64_t start, end;
	uint64_t bias; /* an address minus its key */
};

/**
 * Find the instructions to list for a sample at @key: those of its @function, or a few around it if
 * that is NULL. Returns false if the file has no code there.
 */
bool op_image_code_range(const struct op_image_code *code, const struct op_function *function,
			 uint64_t key, struct op_instruction_range *ret);
