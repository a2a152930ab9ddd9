// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Which images and functions a session's blocks refer to, in a fixed amount of memory. It is a
 * Bloom filter: it may keep something that nothing needs, but never the other way round.
 */
#pragma once

#include "libformat/records.h"

struct op_references;

/** Another @salt makes other mistakes. NULL without memory. Release it with free(). */
struct op_references *op_references_create(uint64_t salt);

void op_references_add_block(struct op_references *references, const struct op_block *block);

bool op_references_have_image(const struct op_references *references, const struct op_id *image);
bool op_references_have_name(const struct op_references *references, const struct op_id *image,
			     const struct op_name *name);
