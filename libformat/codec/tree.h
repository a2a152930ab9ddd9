// SPDX-License-Identifier: GPL-2.0-or-later
/* Encodes and decodes the prefix tree of frames in a stack or arc block. */
#pragma once

#include "libformat/codec/fields.h"

/**
 * Append the image table and tree of a checked @block. Returns the stored index of each of its
 * nodes, which the caller frees; or NULL, with @out failed, when memory runs out.
 */
uint32_t *op_add_tree(struct op_buffer *out, const struct op_block *block);

/** Fill in the images and nodes of @block. */
void op_take_tree(struct op_fields *fields, struct op_block *block);
