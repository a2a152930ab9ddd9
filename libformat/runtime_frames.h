// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The keys and names of a runtime's image, whose frames have a function, a source file and a line
 * but no address. Both follow from the source alone, so every process, run and machine gives a
 * function the same keys, and their samples add up with no table to share.
 */
#pragma once

#include "libformat/records.h"
#include "libutil/arena.h"

enum op_runtime_id { OP_RUNTIME_PYTHON, OP_RUNTIME_JAVA, OP_RUNTIME_NODE, OP_RUNTIME_COUNT };

struct op_runtime_words {
	const char *name; /* in --runtimes */
	const char *title, *image;
	const char *other_way; /* how to get names where the runtime cannot be read */
	const char *forbidden_counter, *unsupported_counter; /* those of struct op_left_native */
};

extern const struct op_runtime_words op_runtime_words[OP_RUNTIME_COUNT];

/** Does @path have the name of CPython's program or library? */
bool op_is_python_file(const char *path);

/** The samples of processes whose runtime could not be read. They are counters of the machine. */
struct op_left_native {
	uint64_t forbidden; /* for want of a privilege */
	uint64_t unsupported; /* for any other cause */
};

/* The low bits of a key are the line. The rest are a digest of the function. */
enum { OP_RUNTIME_LINE_BITS = 20 };

struct op_runtime_function {
	const char *name; /* as the language writes it, such as "Cart.total" */
	const char *file; /* "" if unknown */
	uint32_t first_line; /* tells apart a file's functions of one name; 0 if unknown */
};

/** The one image of the runtime called @name, such as "[python]". It borrows @name. */
struct op_image op_runtime_image(const char *name);

/** The keys of @function, as a name record that has no text. */
struct op_name op_runtime_range(const struct op_runtime_function *function);

/** Make the name record of @function, with its text in @arena. False when memory runs out. */
bool op_runtime_name(const struct op_runtime_function *function, struct op_arena *arena,
		     struct op_name *ret);

/**
 * Split the @text of such a record. The result points into @text and @arena. Text of another form
 * is taken whole as the name. False when memory runs out.
 */
bool op_runtime_parse_name(const char *text, struct op_arena *arena,
			   struct op_runtime_function *ret);

/** The key of @line in @function. A line that does not fit is stored as 0, which is unknown. */
static inline uint64_t op_runtime_key(const struct op_name *function, uint64_t line)
{
	return function->start + (line < function->size ? line : 0);
}

static inline uint32_t op_runtime_line(uint64_t key)
{
	return key & ((1U << OP_RUNTIME_LINE_BITS) - 1);
}
