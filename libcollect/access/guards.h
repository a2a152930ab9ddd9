// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Decides which instruction ran just before a given one, and gives its rule only if no other can
 * have. The image may be hostile. Addresses are link-time ones.
 */
#pragma once

#include "libcollect/access/instruction.h"
#include "libimage/elf/elf_file.h"
#include "libutil/cleanup.h"

/** What is known of one image's instructions, and of the ways that lead to them. */
struct op_guarded_code;

/**
 * Search all of @elf once. If it is not x86-64 or cannot be searched, every rule of the result is
 * OP_ACCESS_UNKNOWN_CODE. NULL when memory runs out.
 */
struct op_guarded_code *op_guarded_code_create(const struct op_elf *elf);
void op_guarded_code_destroy(struct op_guarded_code *code);
OP_DEFINE_CLEANUP(struct op_guarded_code, op_guarded_code_destroy)

/** The rule for a sample at @pc. @elf must have the content that @code was created from. */
struct op_access_rule op_access_rule_before(struct op_guarded_code *code, const struct op_elf *elf,
					    uint64_t pc);
