// SPDX-License-Identifier: GPL-2.0-or-later
/* Where one minor version of CPython keeps what the walker reads. The BPF program compiles this. */
#pragma once

#include <linux/types.h>

/** How a chain of frames shows which call of the evaluator, on the C stack, runs each of them. */
enum op_python_entries {
	OP_PYTHON_UNMARKED, /* 3.9: each frame has a call, and nothing points to it */
	OP_PYTHON_EACH_FRAME, /* 3.10: each frame has a call, with a cframe in it */
	OP_PYTHON_FLAGGED, /* 3.11: a call has a cframe, and its first frame is flagged */
	OP_PYTHON_ENTRY_FRAMES, /* 3.12 on: a call has a frame of its own, with no function */
};

/** The form of a function's table of lines, and what an op_bpf_frame's `position` counts. */
enum op_python_lines {
	OP_PYTHON_LNOTAB, /* 3.9: where each line starts; bytes */
	OP_PYTHON_LINE_RANGES, /* 3.10: how long each line is; instructions */
	OP_PYTHON_LOCATIONS, /* 3.11 on: lines and columns; bytes */
};

/** Most of these are the offsets of fields. A `size` is how much of an object is read. */
struct op_python_table {
	__u8 minor;
	__u8 lines; /* an op_python_lines */
	__u8 entries; /* an op_python_entries */

	/* PyThreadState. It has `frame`, `cframe` or both; the other is then 0. */
	__u8 thread_id, thread_frame, thread_cframe;
	__u8 cframe_frame, cframe_previous;

	__u8 frame_size, frame_previous, frame_code;
	__u8 frame_code_tags; /* the low bits of `frame_code` that are not part of the address */
	/* A pointer into `code_instructions`, or where that is 0, a 32-bit index. */
	__u8 frame_instruction;
	/* In the frame that marks an entry, the byte at `frame_entry` is `entry_value` or more. */
	__u8 frame_entry, entry_value;

	__u8 object_type, type_size, type_flags;
	__u8 code_size; /* also the `type_size` of the type of code objects */
	__u8 code_name, code_file, code_first_line, code_lines, code_instructions;

	__u8 str_type_bit; /* in `type_flags` */
	__u8 str_length, str_state, str_ascii_data, str_other_data;
	__u8 str_compact_bit, str_ascii_bit,
		str_width_bit; /* in `str_state`; the width has three */
	__u8 bytes_length, bytes_data;
};

/** An op_bpf_frame's `flags`. */
enum {
	/* A call of the evaluator runs this frame and those before it. It may have no name. */
	OP_PYTHON_ENDS_GROUP = 1,
};
