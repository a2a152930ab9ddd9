// SPDX-License-Identifier: GPL-2.0-or-later
/* Where the kernel, its modules and its BPF programs lie in memory. */
#pragma once

#include "libcollect/maps/address_space.h"

#define OP_KERNEL_NAME "vmlinux"

/** What kallsyms says of the kernel or of one module. A zeroed one is empty. */
struct op_kernel_symbols {
	struct op_packed_symbols *names; /* finished; or NULL */
	/* These two are addresses, and only the kernel itself has them. */
	op_key_ranges idle_code; /* the functions of the idle loop, sorted */
	struct op_key_range scheduler_code;
};

void op_kernel_symbols_deinit(struct op_kernel_symbols *symbols);

/** A zeroed one is empty. */
struct op_kernel_code {
	struct op_address_space space;
	/* Both are held, and NULL until they are first known or needed. */
	struct op_image_path *vmlinux, *unknown_code;
	op_key_ranges idle_code;
	struct op_key_range scheduler_code;
};

/** Call it before the images are destroyed. */
void op_kernel_code_deinit(struct op_kernel_code *kernel);

/**
 * The image of the code in @map, which takes over the symbols there. Code without a build-id gets
 * an identity from @salt. NULL when memory runs out.
 */
struct op_image_path *op_kernel_code_resolve(struct op_kernel_code *kernel,
					     struct op_images *images, const struct op_map *map,
					     uint64_t salt);

/** Apply a map or an unmap of kernel code, or a loss of changes. False when memory runs out. */
bool op_kernel_code_apply(struct op_kernel_code *kernel, const struct op_change *change,
			  struct op_mapped_image mapped);

/* These two return NULL when memory runs out. */

/** The kernel's own image, which is also the application of kernel threads. */
struct op_image_path *op_kernel_image(struct op_kernel_code *kernel, struct op_images *images);
/**
 * The image for an address in no known code. Such samples get key 0, because a raw address would
 * give the kernel's layout away.
 */
struct op_image_path *op_kernel_unknown_code(struct op_kernel_code *kernel,
					     struct op_images *images);

/**
 * Was the idle task idling at @address? It also runs the deferred work of interrupts, which is
 * real work. Without kallsyms, all that it does counts as idling.
 */
bool op_kernel_is_idle_code(const struct op_kernel_code *kernel, uint64_t address);
