// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Collecting a call tree's distinct addresses and naming their functions. Private to this library.
 */
#pragma once

#include "libprofile/views/call_tree.h"

/** Set `tree`, and leave the rest zeroed. */
struct op_call_addresses {
	struct op_call_tree *tree;
	struct op_dict index, functions;
	op_locations locations; /* one for each address */
};

void op_call_addresses_deinit(struct op_call_addresses *addresses);

/**
 * Add an address unless it is known, and return its index, or OP_CALL_NONE without memory. Inlined
 * calls are not looked up for an address that is @plain.
 */
uint32_t op_call_addresses_add(struct op_call_addresses *addresses, struct op_profile_image *image,
			       uint64_t key, bool plain);

/** Fill the tree's `addresses` and `functions`. Call this after the last address was added. */
int op_call_addresses_name(struct op_call_addresses *addresses,
			   const struct op_profile_options *loaded, bool lines,
			   struct op_error *err);
