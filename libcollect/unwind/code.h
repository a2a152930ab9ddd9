// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Answers questions about the machine code in a mapping, and remembers the answers. The code is
 * read from the image's file, never from the process. Addresses are those of the process.
 */
#pragma once

#include "libcollect/maps/address_space.h"
#include "libcollect/unwind/arch.h"
#include "libcollect/unwind/arm/layout.h"
#include "libcollect/unwind/layout.h"

/** What is known of one image's code. The image's unwind table owns it. */
struct op_code;

void op_code_destroy(struct op_code *code);

/** The layout at @pc, which is a return address if @after_call. */
struct op_layout op_layout_at(const struct op_mapping *mapping, const struct op_arch *arch,
			      uint64_t pc, bool after_call);

/** The same for 32-bit ARM, where a return address must still have its Thumb bit. */
struct op_arm_layout op_arm_layout_at(const struct op_mapping *mapping, uint64_t pc,
				      bool after_call);

/** The layout at @pc after a call to @entry, in the same image. */
struct op_layout op_layout_from_entry(const struct op_mapping *mapping, const struct op_arch *arch,
				      uint64_t pc, uint64_t entry);

enum op_call_kind { OP_CALL_UNREADABLE, OP_CALL_NONE, OP_CALL_DIRECT, OP_CALL_INDIRECT };

struct op_call {
	enum op_call_kind kind;
	uint64_t target; /* of a direct call */
};

/** The call that returns to @address. */
struct op_call op_call_before(const struct op_mapping *mapping, const struct op_arch *arch,
			      uint64_t address);

/** Could the direct call that returns to @address have led out of the image, by a jump? */
bool op_call_may_leave_image(const struct op_mapping *mapping, const struct op_arch *arch,
			     uint64_t address);

/**
 * Where the Go function at @entry calls @callee: the return address, or @entry + 1 if there are
 * several such calls, or 0 if there is none.
 */
uint64_t op_go_call_site(const struct op_mapping *mapping, const struct op_arch *arch,
			 uint64_t entry, uint64_t callee);
