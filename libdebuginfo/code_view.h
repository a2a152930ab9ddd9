// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The symbols, sections and bytes of a binary, as a disassembler needs them. Addresses are those of
 * op_binary_key_address().
 */
#pragma once

#include "libimage/binary.h"

enum op_code_mode { OP_MODE_CODE, OP_MODE_THUMB, OP_MODE_DATA };

/** A symbol, an ARM mapping symbol or a relocation. */
struct op_code_mark {
	uint64_t address, size;
	const char *name; /* mangled; NULL in a mapping symbol */
	/* These choose among the marks at one address. The highest `rank` wins. */
	int rank;
	uint32_t index; /* the order in which the symbols were read */
	uint8_t binding; /* STB_* */
	enum op_code_mode mode;
};

typedef OP_ARRAY(struct op_code_mark) op_code_marks;

/** A zeroed view is empty, and may be passed to op_code_view_deinit(). */
struct op_code_view {
	struct op_binary *binary;
	op_code_marks symbols, modes;
	op_code_marks relocations; /* the symbols that an object file's .text will refer to */
	op_code_marks unwind_starts; /* where .eh_frame_hdr says that functions start */
	struct op_arena arena;
};

/** Fill the zeroed @view. @binary must outlive it. */
int op_code_view_init(struct op_code_view *view, struct op_binary *binary, const char *root,
		      struct op_error *err);
void op_code_view_deinit(struct op_code_view *view);

void op_code_marks_sort(op_code_marks *marks);
/** The last of the sorted @marks at or before @address, or NULL. */
const struct op_code_mark *op_code_mark_before(const op_code_marks *marks, uint64_t address);
/** The address of the first of the sorted @marks after @address, or UINT64_MAX. */
uint64_t op_code_mark_after(const op_code_marks *marks, uint64_t address);

/** The symbol that covers @address, or NULL. */
const struct op_code_mark *op_code_view_symbol(const struct op_code_view *view, uint64_t address);

/**
 * Is @address in ordinary code, Thumb code or data? The mapping symbols decide; without them the
 * function's symbol does, and without that the binary's entry point.
 */
enum op_code_mode op_code_view_mode(const struct op_code_view *view, uint64_t address);

struct op_code_section {
	const char *name; /* "" for a segment of a file without sections */
	uint64_t start, end, offset;
	bool executable;
};

/** Find the section that holds @address. False if the file has no bytes there. */
bool op_code_view_section(const struct op_code_view *view, uint64_t address,
			  struct op_code_section *ret);

/**
 * Choose the range to disassemble for @address, an instruction of @section that no symbol covers.
 * The range is the enclosing function if the unwind table gives one, and otherwise a few
 * instructions from @address on.
 */
void op_code_view_surroundings(const struct op_code_view *view,
			       const struct op_code_section *section, uint64_t address,
			       uint64_t *start, uint64_t *end);

int op_code_view_read(const struct op_code_view *view, uint64_t offset, size_t len,
		      struct op_error *err, void *ret);
