// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows the running kernel's text, modules and BPF programs. */
#pragma once

#include <stdio.h>

#include "libcollect/maps/kernel_code.h"

/** The kernel proper, a module, or a function of a BPF program. */
struct op_kernel_part {
	enum op_image_kind kind;
	char name[128];
	uint64_t start, end;
	uint64_t instance; /* differs when the same name is loaded again at the same address */
};

typedef OP_ARRAY(struct op_kernel_part) op_kernel_parts;

/** The owner may set the first three fields, and zeroes the rest. */
struct op_kernel_scan {
	uint64_t text_start, text_end; /* as the user gave them */
	/* The source reports BPF programs, so only those loaded before it started are listed. */
	bool bpf_is_reported;
	bool scanned; /* the first update is done */
	bool takes_modules; /* this kernel can load modules; the first update finds out */
	bool hidden; /* kallsyms showed no addresses */
	bool bpf_was_lost; /* set by the owner when the collector is about to forget the programs */
	op_kernel_parts modules, programs; /* sorted */
	uint64_t checked; /* when those two lists were last known to be right */
	uint64_t uevents, bpf_generation; /* the counters' values when the lists were made */
	/* /sys/kernel/uevent_seqnum, or NULL. It stays open, as opening costs more than reading. */
	FILE *uevent_count;
};

void op_kernel_scan_deinit(struct op_kernel_scan *scan);

/**
 * Report the code that has come or gone since the last call, which is cheap if none has. kallsyms
 * is read the first time, and when a module is new.
 *
 * Code that cannot have replaced other code goes to @now, to be applied before any waiting sample.
 * The rest goes to @later, to be applied in time order. The moment of a change is not known, so the
 * samples in doubt must get no name: what is gone went at the last call, and what is new came only
 * now. The first call does not use @later.
 */
int op_kernel_scan_update(struct op_kernel_scan *scan, struct op_change_sink *now,
			  struct op_change_sink *later, struct op_error *err);

/** The running kernel's build-id. False if it has none. */
bool op_kernel_build_id(struct op_id *ret);
