// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads .ARM.exidx and .ARM.extab, the unwind tables of ARM's exception handling ABI. An entry
 * describes a function's whole frame, so it holds at the function's calls, but not while the frame
 * is being built or taken down. The tables are searched in the file, and take no memory.
 */
#pragma once

#include "libcollect/unwind/arm/instruction.h"
#include "libimage/elf/elf_file.h"

/** The operations that take a frame down, and leave the return address in the link register. */
struct op_arm_epilogue {
	struct op_arm_operation operations[12];
	size_t count;
};

/** Find the epilogue at a link-time @address. False if the tables give none that can be used. */
bool op_arm_find_epilogue(const struct op_elf *elf, uint32_t address, struct op_arm_epilogue *ret);
