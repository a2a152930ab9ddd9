// SPDX-License-Identifier: GPL-2.0-or-later
/* Which name to show when several symbols have the same address and size. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <string.h>

#include "libutil/macros.h"

/** Only this many bytes of a name are compared, which bounds the cost of a hostile file. */
enum { OP_ALIAS_COMPARED_BYTES = 255 };

struct op_alias {
	const char *name;
	bool is_local, is_weak;
};

/**
 * How public a name is, from 0 to 3: a global name ranks above a local one, and then a name
 * without a leading underscore ranks above a name with one.
 */
static inline unsigned int op_alias_publicity(bool is_local, const char *name)
{
	return (is_local ? 0U : 2U) + (name[0] == '_' ? 0U : 1U);
}

/**
 * Positive if @a is the better name to show, and negative if @b is. The more public name wins, then
 * a strong symbol over a weak one, then the shorter name (free over cfree), and then the later in
 * the alphabet (a constructor's C2 over its C1, as in OProfile).
 */
static inline int op_compare_aliases(struct op_alias a, struct op_alias b)
{
	const unsigned int a_publicity = op_alias_publicity(a.is_local, a.name);
	const unsigned int b_publicity = op_alias_publicity(b.is_local, b.name);

	if (a_publicity != b_publicity)
		return OP_COMPARE(a_publicity, b_publicity);
	if (a.is_weak != b.is_weak)
		return OP_COMPARE(b.is_weak, a.is_weak);
	const size_t a_len = strnlen(a.name, OP_ALIAS_COMPARED_BYTES);
	const size_t b_len = strnlen(b.name, OP_ALIAS_COMPARED_BYTES);

	return a_len != b_len ? OP_COMPARE(b_len, a_len) : memcmp(a.name, b.name, a_len);
}

/** The alias for an ELF symbol whose binding is @binding (STB_*). @name is borrowed. */
static inline struct op_alias op_elf_alias(const char *name, unsigned int binding)
{
	return (struct op_alias){ name, binding == STB_LOCAL, binding == STB_WEAK };
}
