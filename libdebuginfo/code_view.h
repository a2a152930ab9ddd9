// SPDX-License-Identifier: GPL-2.0-or-later
/* What a disassembler needs of a binary. Addresses are those of op_binary_key_address(). */
#pragma once

#include "libimage/binary.h"

enum op_code_mode { OP_MODE_CODE, OP_MODE_THUMB, OP_MODE_DATA };

/** A symbol, an ARM mapping symbol or a relocation. */
struct op_code_mark {
	uint64_t address, size;
	const char *name; /* mangled; NULL in a mapping symbol */
	/* These choose among the marks at one address, and the highest `rank` comes first. */
	int rank;
	uint32_t index; /* the order in which the symbols were read */
	uint8_t binding; /* STB_* */
	enum op_code_mode mode;
};

typedef OP_ARRAY(struct op_code_mark) op_code_marks;

/** A zeroed one needs no release. */
struct op_code_view {
	struct op_binary *binary;
	op_code_marks symbols, modes;
	op_code_marks relocations; /* of an object file's .text: what the bytes will refer to */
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
/** The address of the first of them after @address, or UINT64_MAX. */
uint64_t op_code_mark_after(const op_code_marks *marks, uint64_t address);

/** The symbol that covers @address, or NULL. */
const struct op_code_mark *op_code_view_symbol(const struct op_code_view *view, uint64_t address);

/** By the mapping symbols; failing those by the function, and last by the entry point. */
enum op_code_mode op_code_view_mode(const struct op_code_view *view, uint64_t address);

struct op_code_section {
	const char *name; /* "" for a segment of a file without sections */
	uint64_t start, end, offset;
};

/** False if the file has no bytes at @address. */
bool op_code_view_section(const struct op_code_view *view, uint64_t address,
			  struct op_code_section *ret);

/**
 * Where to decode around @address, which starts an instruction of @section outside any symbol:
 * its function by the unwind table, or else a few instructions from @address on.
 */
void op_code_view_surroundings(const struct op_code_view *view,
			       const struct op_code_section *section, uint64_t address,
			       uint64_t *start, uint64_t *end);

uint64_t op_code_view_file_size(const struct op_code_view *view);
int op_code_view_read(const struct op_code_view *view, uint64_t offset, size_t len,
		      struct op_error *err, void *ret);
