// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Records which images and functions a session's blocks refer to, in a fixed amount of memory. It
 * is a Bloom filter: it may report an unused image or function as used, but never the reverse.
 */
#pragma once

#include "libformat/codec/chunk.h"
#include "libformat/records.h"

struct op_references;

/**
 * Create an empty set, or return NULL without memory. Each @salt gives different false positives.
 * Release the set with free().
 */
struct op_references *op_references_create(uint64_t salt);

/** Add what the block in @chunk refers to. One that cannot be skimmed refers to everything. */
int op_references_add_block(struct op_references *references, struct op_unpacker *unpacker,
			    const struct op_chunk *chunk, struct op_error *err);

bool op_references_have_image(const struct op_references *references, const struct op_id *image);
bool op_references_have_name(const struct op_references *references, const struct op_id *image,
			     const struct op_name *name);
