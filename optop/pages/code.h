// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the source and the instructions of a function share: its samples by address, and its binary.
 */
#pragma once

#include "libprofile/code/image_code.h"
#include "optop/pages/page.h"

/** The samples at one key of the function's image. A call has only a `total`. */
struct spot {
	uint64_t key;
	struct op_tally self, total;
};

/** A zeroed one is empty. The binary stays open from one profile to the next. */
struct function_code {
	const struct op_row *function;
	OP_ARRAY(struct spot) spots; /* by key */

	bool was_sought;
	struct op_image_code code;
	struct op_lines *lines; /* NULL if the binary was not found */
	struct op_error problem; /* why not */
};

/** Gather the samples of @page's function, and open its binary if this is the first call. */
int function_code_update(struct function_code *code, const struct page *page, struct op_error *err);
void function_code_deinit(struct function_code *code);

/** Find the line of the code at @key. It is zeroed if there is none. */
int function_code_line(const struct function_code *code, uint64_t key, struct op_error *err,
		       struct op_source_line *ret);

/** The `post` of an op_notices whose context is a struct op_error, which gets the last notice. */
void keep_notice(void *kept, const struct op_error *notice);

/** Put the cursor of @page, which is being built, on its hottest row. */
void start_at_hottest(struct page *page);

void draw_code_headings(const struct page *page, struct pen *pen);
void draw_code_figures(const struct page *page, const struct row *row, struct pen *pen);

/** Copy @text into @arena with blanks in place of its tabs. Returns NULL without memory. */
const char *expand_tabs(const char *text, size_t tab_width, struct op_arena *arena);
