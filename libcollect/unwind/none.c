// SPDX-License-Identifier: GPL-2.0-or-later
/* This file takes the place of the unwinder in a build without libdw. */
#include "libcollect/unwind/unwind.h"

bool op_can_unwind(void)
{
	return false;
}

enum op_step op_unwind_cursor_step(OP_UNUSED struct op_unwind_cursor *cursor)
{
	return OP_STEP_FAILED;
}

bool op_unwind(OP_UNUSED const struct op_address_space *space,
	       OP_UNUSED const struct op_user_state *state, OP_UNUSED struct op_unwind_guide *guide,
	       OP_UNUSED uint64_t *frames, OP_UNUSED uint32_t limit, OP_UNUSED uint32_t *depth,
	       uint64_t *needed_up_to)
{
	*needed_up_to = 0;
	return false;
}
