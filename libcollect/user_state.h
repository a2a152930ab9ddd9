// SPDX-License-Identifier: GPL-2.0-or-later
/* A thread's registers and the top of its stack, as a sample found them. They are never stored. */
#pragma once

#include <stdbool.h>

#include "libutil/macros.h"

enum { OP_REGISTER_COUNT = 32, OP_NO_REGISTER = 0xff };

/** Registers go by their DWARF numbers. */
struct op_abi {
	uint16_t machine; /* ELF e_machine */
	uint8_t word_size;
	uint8_t register_count;
	uint8_t stack_pointer, frame_pointer;
	uint8_t link; /* where a call leaves its return address, or OP_NO_REGISTER for the stack */
	uint64_t address_mask; /* leaves out a pointer's signature */
};

struct op_registers {
	uint64_t pc;
	uint64_t values[OP_REGISTER_COUNT];
};

struct op_user_state {
	const struct op_abi *abi; /* NULL if this kind of task cannot be unwound */
	struct op_registers registers;
	const uint8_t *stack; /* from the stack pointer up */
	uint64_t stack_address, stack_len;
};

extern const struct op_abi op_abi_x86_64, op_abi_i386, op_abi_arm64;

/** The `sample_regs_user` that unwinding needs; 0 on a machine where it is not supported. */
uint64_t op_perf_register_mask(void);

/** The `sample_regs_user` for the stack pointer alone; 0 on a machine where it is not known. */
uint64_t op_perf_stack_pointer_mask(void);

/** Fill in the ABI and the registers from a sample's: one of 64 bits for each in that mask. */
void op_user_state_from_perf(struct op_user_state *state, uint64_t perf_abi, const void *values);

/** The word at @address, if the copy of the stack has it. */
bool op_user_state_read(const struct op_user_state *state, uint64_t address, uint64_t *ret);
