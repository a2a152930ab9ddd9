// SPDX-License-Identifier: GPL-2.0-or-later
/* What the recorder tells the BPF walker about one build of V8, and what the walker writes back. */
#pragma once

#include <linux/types.h>

/** Offsets are in bytes. What is the same in every known version is a constant in the walker. */
struct op_v8_table {
	/* In the Isolate, these hold frame pointers, or 0. */
	__u16 isolate_entry; /* js_entry_sp: the outermost call from C++ into JavaScript */
	__u16 isolate_exit; /* c_entry_fp: the call into C++ that is under way */
	__u16 isolate_c_call; /* fast_c_call_caller_fp: the caller of a plain C function */

	/* Instance types */
	__u16 first_function_type, function_type_count;
	__u16 shared_type, scope_type, script_type, debug_info_type;

	__u8 function_shared; /* in a JSFunction: its SharedFunctionInfo */
	__u8 shared_scope, shared_script;
	__u8 debug_info_script; /* 0 if a DebugInfo never stands in for a script */
	__u8 scope_flags, scope_locals;
	__u8 scope_position; /* 0 if the position follows the names */
	/* How far below an entry frame's pointer the outer `isolate_c_call` is saved; or 0. */
	__u8 entry_c_call;
};

/**
 * The `flags` of a frame in a record. The first three are there only if the thread was in V8's own
 * code, and come first. V8 builds a function's frame some instructions after its start, and drops
 * it some before its end, so the recorder chooses between them by the code around the pc.
 */
enum op_node_frame_kind {
	/*
	 * `stack_address` is what a function without a frame would return to, and `first_line` the
	 * number of bytes above the stack pointer at which that lies. `position` is the low half of
	 * the pc, and the text of OP_TEXT_LINES is the code around it.
	 */
	OP_NODE_LEAF = 1,
	OP_NODE_ENTERING, /* the function that would be starting, if the pc is in a prologue */
	OP_NODE_LEAVING, /* the function that would be returning, if the pc is in an epilogue */
	/*
	 * A frame of V8's, at the frame pointer `stack_address`. `position` is the low half of its
	 * return address. It has a name, which may be empty, if it runs a script's function.
	 */
	OP_NODE_FRAME,
};

/** How much code is copied before the pc, and from it on. */
enum { OP_NODE_CODE_BEFORE = 32, OP_NODE_CODE_AFTER = 64 };
