// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Works out the layout of a 32-bit ARM frame. The tables hold only at calls, so the code is
 * followed from the pc to the first call, where they take over, or else to the function's return.
 */
#pragma once

#include "libcollect/unwind/arm/layout.h"
#include "libcollect/unwind/walk.h"

/**
 * The layout at a link-time @pc. A return address has bit 0 set for Thumb code; the address of an
 * interrupted instruction does not. A bounded amount of code is read.
 */
struct op_arm_layout op_arm_find_layout(struct op_code_reader *reader, uint32_t pc,
					bool is_return_address);
