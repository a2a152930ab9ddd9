// SPDX-License-Identifier: GPL-2.0-or-later
/* Recognising the PLT stubs that linkers write. */
#pragma once

#include "libutil/cursor.h"

enum { OP_MAX_STUB_SIZE = 24 };

struct op_stub {
	uint64_t start, size;
	uint64_t slot; /* the address of the GOT entry that the stub jumps through */
	/*
	 * The stub only calls the loader. `slot` is then the offset of its relocation in DT_JMPREL.
	 */
	bool lazy;
};

struct op_stub_decoder {
	uint16_t machine;
	uint8_t alignment; /* of a stub in its section */
	/* Decode the bytes of @code, which are at @stub->start. @got is what i386 keeps in %ebx. */
	bool (*decode)(struct op_cursor code, uint64_t got, struct op_stub *stub);
};

/** The decoder for an ELF machine, or NULL. */
const struct op_stub_decoder *op_stub_decoder_for(uint16_t machine);
