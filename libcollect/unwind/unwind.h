// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds a sample's callers from its registers and a copy of its stack. */
#pragma once

#include "libcollect/maps/address_space.h"
#include "libcollect/options.h"
#include "libcollect/user_state.h"

/** Is there an unwinder in this build, for this machine? */
bool op_can_unwind(void);

/** Should a recording copy stacks, rather than follow frame pointers? */
static inline bool op_wants_unwinding(const struct op_recorder_options *options)
{
	return options->stack_depth && options->unwind != OP_UNWIND_FP && op_can_unwind();
}

/**
 * Append the pc and the return addresses to @frames, which hold *@depth, up to @limit in all. An
 * interrupted address is given plus one, as if it were a return address. True if the outermost
 * frame was reached; no frame is added that the information does not give.
 */
bool op_unwind(const struct op_address_space *space, const struct op_user_state *state,
	       uint64_t *frames, uint32_t limit, uint32_t *depth);
