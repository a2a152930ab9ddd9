// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Steps out of code that has no rule. The frame pointer may then belong to a caller, and any word
 * on the stack may be left over from an earlier call, so a return address needs evidence.
 */
#pragma once

#include "libcollect/maps/address_space.h"
#include "libcollect/unwind/frame.h"

/** Replace @frame, which is in an ELF image's @mapping and has @layout, by its caller. */
enum op_step op_step_by_evidence(struct op_native_frame *frame,
				 const struct op_address_space *space,
				 const struct op_mapping *mapping, const struct op_layout *layout);

/** The same for generated code, whose instructions cannot be read. */
enum op_step op_step_out_of_generated_code(struct op_native_frame *frame,
					   const struct op_address_space *space);
