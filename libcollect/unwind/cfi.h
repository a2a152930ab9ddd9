// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads an ELF file's call frame information (.eh_frame and .debug_frame) with libdw, and caches
 * the rule for each address.
 */
#pragma once

#include <stddef.h>

#include "libcollect/maps/files.h"
#include "libcollect/unwind/rule.h"

struct op_cfi;

/**
 * Read the ELF file at @fd, which is not used afterwards, or else the vdso in @memory, which must
 * outlive the result. A file without rules is no error. Returns NULL when memory runs out.
 */
struct op_cfi *op_cfi_create(int fd, const void *memory, size_t len);
void op_cfi_destroy(struct op_cfi *table);

/** Use the .debug_frame of the separate debug file at @fd too. @fd is not used afterwards. */
void op_cfi_add_debug_file(struct op_cfi *table, int fd);

/** About how much memory op_cfi_create() would take for the file at @fd. */
size_t op_cfi_bytes(int fd);

/**
 * The rule at a link-time @address for a task of @arch, valid until the next call. Where there is
 * none, the result is an OP_RULE_NONE and not NULL. A large table's entries are read from @file,
 * which may be NULL, when they are first needed.
 */
const struct op_unwind_rule *op_cfi_find(struct op_cfi *table, struct op_file *file,
					 const struct op_arch *arch, uint64_t address);
