// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tells from V8's x86-64 code whether the frame pointer is the running function's own. In a
 * prologue or an epilogue it is the caller's, and a short function spends much of its time there.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum op_v8_phase {
	OP_V8_UNKNOWN, /* the code could not be read */
	OP_V8_BODY,
	OP_V8_ENTERING, /* the frame is yet to be built, and rdi holds the function */
	OP_V8_BUILDING, /* the frame pointer is set, but the function is still only in rdi */
	OP_V8_ENTERING_STUB, /* a frame is about to be built for something other than a function */
	OP_V8_DROPPING_FRAME, /* only the frame pointer is left of the frame */
	OP_V8_LEAVING, /* the frame was dropped, and the return address is on top of the stack */
	OP_V8_DROPPING_ARGUMENTS, /* the frame was dropped, and that address is in a register */
};

struct op_v8_place {
	enum op_v8_phase phase;
	uint8_t return_register; /* for OP_V8_DROPPING_ARGUMENTS: its DWARF number */
};

/** Of the @len @bytes of code, the one at @at is at @pc. Only the low bits of @pc matter. */
struct op_v8_place op_v8_place_in(const uint8_t *bytes, size_t len, size_t at, uint32_t pc);
