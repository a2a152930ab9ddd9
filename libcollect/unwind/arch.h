// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the unwinder knows about each architecture. Each has one file, arch_NAME.c, which compiles
 * on every host, so that a saved stack of any architecture can be unwound anywhere.
 */
#pragma once

#include <stdbool.h>

#include "libcollect/unwind/instruction.h"
#include "libcollect/user_state.h"
#include "libutil/macros.h"

struct op_native_frame;

/** The outcome of a step from one frame to the next one out. */
enum op_step {
	OP_STEP_FAILED, /* the caller cannot be found, so the stack is cut here */
	OP_STEP_CALLER, /* the new pc is a return address */
	OP_STEP_INTERRUPTED, /* the new pc is where a signal interrupted the thread */
	OP_STEP_END, /* the frame was the outermost one */
};

/** The instructions with which a C library or a runtime returns from a signal handler. */
struct op_trampoline {
	const char *code;
	uint8_t len;
	uint16_t registers_offset; /* of what the kernel saved, from the stack pointer */
};

struct op_arch {
	uint16_t elf_machine;
	uint8_t word_size;
	/* The bits of a return address that are the address, on most machines. */
	uint64_t address_mask;
	/* The option that gives code unwind tables, if compilers leave them out by default. */
	const char *table_option;
	/* The architecture of this machine's 32-bit tasks, or NULL if they cannot be unwound. */
	const struct op_arch *compat;

	/* The general registers have the DWARF numbers below `register_count`. */
	uint8_t register_count;
	uint8_t stack_pointer, frame_pointer;
	uint8_t link_register; /* 0 if a call pushes its return address */

	/* The `sample_regs_user` to ask perf_event for. A sample has one value for each bit. */
	uint64_t perf_register_mask;
	/* The index among those values of each general register, by DWARF number, and of the pc. */
	uint8_t perf_index[OP_MAX_REGISTERS];
	uint8_t perf_pc_index;

	/* A frame record is the two words that a function with a frame pointer saves. */
	struct {
		/* These offsets are in bytes from the frame pointer, and may be negative. */
		int8_t frame_pointer_offset, return_address_offset;
		/* The caller's stack pointer is always just above the return address. */
		bool is_at_top_of_frame;
		/* Compilers save the two words side by side only to make a record. */
		bool is_implied_by_pair;
		/* The kernel's chain has the return address of each record, in order. */
		bool is_followed_by_kernel;
	} frame_record;
	/* Go makes such a record in every function that has a frame. */
	bool follows_go_frame_records;

	const struct op_trampoline *trampolines; /* the last one has a `len` of 0 */
	/* The index among the saved words of each general register, and of the pc. */
	uint8_t signal_index[OP_MAX_REGISTERS];
	uint8_t signal_pc_index;

	/* 32-bit ARM has its own ways, in arm/, and sets only `plt_is_frameless_at` of these. */
	void (*decode)(struct op_cursor code, struct op_decoded *ret);
	/** Step out of code that has changed neither the stack nor a register since its call. */
	enum op_step (*step_out_of_stub)(struct op_native_frame *frame);
	/** Is the instruction at @offset in the .plt section sure to be such code? */
	bool (*plt_is_frameless_at)(uint64_t offset);
	/**
	 * Step out of code that has no rule in the vdso, which is mapped from @start up to @end. If
	 * this is NULL, the vdso is treated as any other image.
	 */
	enum op_step (*step_out_of_vdso)(struct op_native_frame *frame, uint64_t start,
					 uint64_t end);
};

extern const struct op_arch op_arch_x86_64, op_arch_i386, op_arch_arm64, op_arch_arm,
	op_arch_riscv64;

/** The architecture of ELF files with this `e_machine`, or NULL if it has no table. */
const struct op_arch *op_arch_of_elf_machine(uint16_t elf_machine);

/** The architecture that this program was built for, or NULL if it has no table. */
const struct op_arch *op_host_arch(void);

/** The `sample_regs_user` that unwinding needs; 0 on a machine where it is not supported. */
uint64_t op_perf_register_mask(void);

/** The `sample_regs_user` for the stack pointer alone; 0 on a machine where it is not known. */
uint64_t op_perf_stack_pointer_mask(void);

/**
 * Fill in @state's architecture, registers and stack address from a perf_event sample taken on
 * @host. @values has 64 bits for each bit of the host's `perf_register_mask`.
 */
void op_user_state_from_perf(struct op_user_state *state, const struct op_arch *host,
			     uint64_t perf_abi, const void *values);

/** Give @state, of a task that runs on this very machine, the machine's size of address. */
void op_user_state_fit_to_machine(struct op_user_state *state);

/**
 * Does the kernel invent callers when it follows a program's frame pointers? On 32-bit ARM it
 * expects a layout that compilers gave up long ago, and follows r11 whatever that holds.
 */
static inline bool op_kernel_invents_callers(void)
{
#ifdef __arm__
	return true;
#else
	return false;
#endif
}

/** Read the word at @address. False if the copy of the stack does not hold it. */
bool op_user_state_read(const struct op_user_state *state, uint64_t address, uint64_t *ret);
