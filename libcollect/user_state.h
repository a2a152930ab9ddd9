// SPDX-License-Identifier: GPL-2.0-or-later
/* A thread's registers and the top of its stack, as a sample found them. They are never stored. */
#pragma once

#include <stdint.h>

enum { OP_MAX_REGISTERS = 32 };

struct op_registers {
	uint64_t pc;
	uint64_t values[OP_MAX_REGISTERS]; /* indexed by DWARF register number */
};

struct op_user_state {
	const struct op_arch *arch; /* NULL if the task's architecture cannot be unwound */
	uint64_t address_mask; /* the bits of a return address that are the address */
	struct op_registers registers;
	const uint8_t *stack; /* a copy of the stack, from the stack pointer upwards */
	uint64_t stack_address, stack_len;
	/* How long the copy could have been. It ends early at a page that is not in memory. */
	uint64_t stack_room;
	/*
	 * The pc, and then the return address in each frame record that the kernel reached from the
	 * frame pointer, wherever those lay. Each takes 8 bytes.
	 */
	const uint8_t *chain;
	uint32_t chain_len;
};
