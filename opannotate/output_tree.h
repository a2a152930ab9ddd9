// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes annotated source files below the directory that --output-dir names. */
#pragma once

#include "libutil/buffer.h"
#include "libutil/dict.h"
#include "libutil/error.h"

/**
 * Every annotated file ends with this text, so that a later run can tell it from a source file that
 * must not be overwritten.
 */
#define OUTPUT_TRAILER " * \n * Written by opannotate.\n */\n"

struct output_tree {
	const char *directory;
	struct op_dict written;
};

/**
 * Save @content as @path below the directory, which is made if need be. Neither `..` nor a link
 * leads out of it, and no file is replaced unless it ends in OUTPUT_TRAILER.
 */
int output_tree_write(struct output_tree *tree, const char *path, const struct op_buffer *content,
		      struct op_error *err);
void output_tree_deinit(struct output_tree *tree);
