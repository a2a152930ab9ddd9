// SPDX-License-Identifier: GPL-2.0-or-later
/* The tree of counts in LLVM's sample profile, and its text form. */
#pragma once

#include "libcli/output.h"
#include "libutil/dict.h"

/** The parent of a function that is not inlined. */
#define LLVM_NO_PARENT UINT32_MAX

enum llvm_record_kind {
	LLVM_LINE, /* in a function; it has no name */
	LLVM_CALL_TARGET, /* of a line; it has only a name */
	LLVM_FUNCTION, /* its count is of entries, and is written only if it is not inlined */
};

struct llvm_record_key {
	uint32_t parent; /* the index of a record */
	uint32_t kind; /* an llvm_record_kind */
	uint32_t line_offset, discriminator; /* within the parent */
	const char *name;
};

/** A zeroed one is empty. */
struct llvm_records {
	struct op_dict records, names;
	uint32_t copy;
};

void llvm_records_deinit(struct llvm_records *records);

/** Can the text form hold @name, which may be NULL, as the name of a record of @kind? */
bool llvm_name_is_valid(const char *name, enum llvm_record_kind kind);

/**
 * Start on another function's code. Within that, a record takes the highest count that it is given,
 * since one line has many instructions. The counts from different copies of a function add up.
 */
void llvm_records_start_copy(struct llvm_records *records);

/** Give @count to the record of @key, and set *@ret to its index. The name is copied. */
int llvm_records_add(struct llvm_records *records, struct llvm_record_key key, uint64_t count,
		     struct op_error *err, uint32_t *ret);

/** Write the functions, with the heaviest first. Call this once. */
int llvm_records_write(struct llvm_records *records, struct op_error *err, struct op_output *out);
