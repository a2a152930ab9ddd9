// SPDX-License-Identifier: GPL-2.0-or-later
/* The names, source files and lines of Java methods. */
#pragma once

#include "libcollect/runtimes/hotspot/jvm.h"

/** A place in a method. The text lasts until the JVM's caches are emptied. */
struct op_jvm_place {
	const char *name; /* such as com.shop.Cart.total */
	const char *file; /* such as com/shop/Cart.java, or "" */
	uint32_t line; /* 0 if unknown */
};

enum { OP_JVM_NO_BYTECODE = -1 };

/** Is the Method at @address in the archive of shared classes? */
static inline bool op_jvm_is_archived(const struct op_jvm *jvm, uint64_t address)
{
	return address >= jvm->shared_start && address < jvm->shared_end;
}

/** Is the Method that was at @address at @time there still, as far as the counters were read? */
static inline bool op_jvm_method_has_stayed(const struct op_jvm *jvm, uint64_t address,
					    uint64_t time)
{
	return op_jvm_is_archived(jvm, address) || op_jvm_steady_since(&jvm->reuse.classes, time);
}

/**
 * Describe the bytecode at @index in the Method at @address, which was in use at @time. The caller
 * must make sure that the Method was not freed before this returned.
 */
bool op_jvm_place_by_index(struct op_jvm *jvm, uint64_t address, int64_t index, uint64_t time,
			   struct op_jvm_place *ret);

/** What the interpreter has in a frame. The last two are 0 until it has filled the frame in. */
struct op_jvm_activation {
	uint64_t method, pool_cache, bytecode;
};

/**
 * Describe an interpreted frame, for which op_jvm_method_has_stayed() must hold. NULL if its parts
 * do not belong together. The line is 0 if `bytecode` points outside the method.
 */
const struct op_jvm_place *
op_jvm_place_of_activation(struct op_jvm *jvm, struct op_jvm_activation activation, uint64_t time);
