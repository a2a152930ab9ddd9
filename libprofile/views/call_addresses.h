// SPDX-License-Identifier: GPL-2.0-or-later
/* A call tree's addresses and their functions. Private to this library. */
#pragma once

#include "libprofile/views/call_tree.h"

/** Set `tree`, and leave the rest zeroed. */
struct op_call_addresses {
	struct op_call_tree *tree;
	struct op_dict index, functions;
	op_locations locations; /* one for each place */
};

void op_call_addresses_deinit(struct op_call_addresses *addresses);

/** The number of a place, or OP_CALL_NONE without memory. A @plain one shows no inlined calls. */
uint32_t op_call_addresses_add(struct op_call_addresses *addresses, struct op_profile_image *image,
			       uint64_t key, bool plain);

/** After the last addition: fill the tree's `addresses` and `functions`. */
int op_call_addresses_name(struct op_call_addresses *addresses,
			   const struct op_profile_options *loaded, bool lines,
			   struct op_error *err);
