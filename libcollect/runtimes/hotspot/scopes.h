// SPDX-License-Identifier: GPL-2.0-or-later
/* What an nmethod runs at a given pc: its own method, and those that were inlined there. */
#pragma once

#include "libcollect/runtimes/hotspot/blobs.h"
#include "libcollect/runtimes/hotspot/methods.h"

struct op_jvm_scope {
	bool is_described; /* the nmethod has a record for the pc; otherwise there is no line */
	uint32_t count; /* 0 if the names are not known */
	struct op_jvm_place places[]; /* innermost first */
};

/**
 * The scope at @pc in the nmethod @blob, for a sample taken at @time. The pc is a return address
 * unless @is_exact. The result is never NULL, and lasts until the caches are emptied.
 */
const struct op_jvm_scope *op_jvm_scope_at(struct op_jvm *jvm, struct op_jvm_blob *blob,
					   uint64_t pc, bool is_exact, uint64_t time);
