// SPDX-License-Identifier: GPL-2.0-or-later
/* 32-bit ARM. Its frames have no fixed record, and the steps out of them are in arm/. */
#include <elf.h>

#include "libcollect/unwind/arch.h"
#include "libcollect/unwind/arm/instruction.h"

/* A stub's instructions lead to its caller as any others do. */
static bool plt_is_frameless_at(OP_UNUSED uint64_t offset)
{
	return false;
}

const struct op_arch op_arch_arm = {
	.elf_machine = EM_ARM,
	.word_size = OP_ARM_WORD_BYTES,
	.address_mask = UINT32_MAX & ~(uint32_t)OP_ARM_THUMB_BIT,
	.table_option = "-funwind-tables",
	.register_count = OP_ARM_PC,
	.stack_pointer = OP_ARM_SP,
	.frame_pointer = OP_ARM_FP,
	.link_register = OP_ARM_LR,
	/* DWARF, perf_event and a signal all have r0 to r15 in order, on a 64-bit kernel too. */
	.perf_register_mask = (1 << OP_ARM_REGISTERS) - 1,
	.perf_index = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14 },
	.perf_pc_index = OP_ARM_PC,
	.signal_index = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14 },
	.signal_pc_index = OP_ARM_PC,
	.plt_is_frameless_at = plt_is_frameless_at,
};
