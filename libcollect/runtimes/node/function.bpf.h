// SPDX-License-Identifier: GPL-2.0-or-later
/* The part of the BPF program that copies the name, the file and the line of a JSFunction. */
#pragma once

#include "libcollect/runtimes/node/lines.bpf.h"

enum {
	V8_SCRIPT_SOURCE = 8,
	V8_SCRIPT_NAME = 16,
	V8_SCRIPT_LINE_OFFSET = 24,
	V8_SCRIPT_ID = 64,
	V8_SCRIPT_SOURCE_URL = 112,
	V8_SCRIPT_BYTES = 120,
};

enum {
	V8_SCOPE_LOCAL_COUNT = 24,
	/* With this many locals or more, one hash table takes the place of their names. */
	V8_SCOPE_MOST_NAMES = 75,
	/* These are in a ScopeInfo's flags. */
	V8_SCOPE_KIND = 0xf,
	V8_SCOPE_HAS_CLASS_VARIABLE = 1 << 10,
	V8_SCOPE_HAS_NAME = 3 << 12,
	V8_SCOPE_HAS_INFERRED_NAME = 1 << 14,
	/* This kind is needed only where the position follows the names. */
	V8_MODULE_SCOPE = 3,
};

static __always_inline bool v8_is_string(__u64 word)
{
	return (__u32)v8_read_object(word, V8_STRING_HEADER) < V8_FIRST_NONSTRING_TYPE;
}

/*
 * Copy the name from a function's ScopeInfo, whose parts are there only if its flags say so. An
 * anonymous function may have a name that V8 inferred, such as `Cart.total` from an assignment.
 * Returns the function's position in its script, or -1.
 */
__noinline int v8_copy_name(__u64 scope)
{
	struct walk *walk = current_walk();

	if (!walk)
		return -1;
	const struct op_v8_table *table = V8_TABLE(walk);
	const struct block *object = &walk->blocks[0];
	const struct op_bpf_text *name = &walk->frame.texts[OP_TEXT_NAME];

	if (v8_read_object(scope, table->scope_locals) != table->scope_type)
		return -1;
	const __u32 flags = FIELD(__u32, object, table->scope_flags);
	const __u64 locals = (__u32)V8_INTEGER(object, V8_SCOPE_LOCAL_COUNT);
	const __s32 position = V8_INTEGER(object, table->scope_position);
	__u64 part = NODE_STATE(walk)->object + table->scope_locals;

	part += 8 * ((locals < V8_SCOPE_MOST_NAMES ? locals : 1) + locals);
	if (flags & V8_SCOPE_HAS_CLASS_VARIABLE)
		part += 8;
	if (flags & V8_SCOPE_HAS_NAME) {
		const __u64 string = read_word(part);

		if (v8_is_object(string) && !v8_copy_string(string, false))
			return -1;
		part += 16;
	}
	if (flags & V8_SCOPE_HAS_INFERRED_NAME) {
		const __u64 string = name->len ? 0 : read_word(part);

		if (v8_is_string(string) && !v8_copy_string(string, false))
			return -1;
		part += 8;
	}
	if (table->scope_position)
		return position;
	return (flags & V8_SCOPE_KIND) == V8_MODULE_SCOPE ? 0 : read_word(part) >> 32;
}

/* Copy the file from a Script, and find the line of @position in it. */
__noinline int v8_copy_place(__u64 script, __u32 position)
{
	struct walk *walk = current_walk();

	if (!walk)
		return false;
	const struct block *object = &walk->blocks[0];

	if (v8_read_object(script, V8_SCRIPT_BYTES) != V8_TABLE(walk)->script_type)
		return false;
	const __u64 name = FIELD(__u64, object, V8_SCRIPT_NAME);
	const __u64 url = FIELD(__u64, object, V8_SCRIPT_SOURCE_URL);
	const __s32 line_offset = V8_INTEGER(object, V8_SCRIPT_LINE_OFFSET);
	const int newlines = node_count_newlines(FIELD(__u64, object, V8_SCRIPT_SOURCE),
						 V8_INTEGER(object, V8_SCRIPT_ID), position);

	/* Without its line, the function would get a second row in reports. */
	if (newlines == NODE_COUNT_LATER)
		return false;
	if (newlines >= 0 && newlines + (__s64)line_offset >= 0)
		walk->frame.first_line = (__u32)newlines + line_offset + 1;
	if (reuse_text(walk, OP_TEXT_FILE, script))
		return true;
	/* The code of an eval() has no name, but a `sourceURL` comment may give it one. */
	const __u64 file = v8_is_string(name) ? name : v8_is_string(url) ? url : 0;

	if (!file)
		return true;
	if (!v8_copy_string(file, true))
		return false;
	walk->last_texts[OP_TEXT_FILE] = script;
	return true;
}

/* Describe @function in the frame in hand. False if it is not a function of a script's. */
__noinline int v8_copy_function(__u64 function)
{
	struct walk *walk = current_walk();

	if (!walk)
		return false;
	const struct op_v8_table *table = V8_TABLE(walk);
	const struct block *object = &walk->blocks[0];
	const __u32 type = v8_read_object(function, table->function_shared + 8);

	if (type - table->first_function_type >= table->function_type_count ||
	    v8_read_object(FIELD(__u64, object, table->function_shared),
			   table->shared_script + 8) != table->shared_type)
		return false;
	const __u64 scope = FIELD(__u64, object, table->shared_scope);
	__u64 script = FIELD(__u64, object, table->shared_script);

	if (table->debug_info_script && v8_read_object(script, 8) == table->debug_info_type)
		script = read_word(NODE_STATE(walk)->object + table->debug_info_script);
	const int position = v8_copy_name(scope);

	if (!walk->frame.texts[OP_TEXT_NAME].encoding)
		walk->frame.texts[OP_TEXT_NAME].encoding = OP_TEXT_LATIN1;
	return position >= 0 && v8_copy_place(script, position);
}
