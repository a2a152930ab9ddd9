// SPDX-License-Identifier: GPL-2.0-or-later
/* Go's frames, whose sizes are in its table of functions, and its runtime's changes of stack. */
#pragma once

#include "libcollect/maps/address_space.h"
#include "libcollect/unwind/frame.h"
#include "libimage/go/table.h"

/** The layout at the link-time @address. False if that is in no Go function. */
bool op_go_layout(struct op_go_table *table, const struct op_arch *arch, uint64_t address,
		  struct op_layout *ret);

/** Replace @frame, which is in @mapping and has one of Go's layouts, by its caller. */
enum op_step op_step_out_of_go(struct op_native_frame *frame, const struct op_mapping *mapping,
			       const struct op_layout *layout);
