// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows the running kernel's text, modules and BPF programs. */
#pragma once

#include "libcollect/core/collector.h"

/** The kernel proper, a module, or a function of a BPF program. */
struct op_kernel_part {
	enum op_image_kind kind;
	char name[128];
	uint64_t start, end;
	uint64_t instance; /* differs when the same name is loaded again at the same address */
};

typedef OP_ARRAY(struct op_kernel_part) op_kernel_parts;

/** The owner may set the first three fields. */
struct op_kernel_scan {
	uint64_t text_start, text_end; /* as the user gave them */
	bool bpf_is_reported; /* by the source, so only the programs from before need listing */
	bool takes_modules;
	bool scanned;
	bool hidden; /* kallsyms showed no addresses */
	bool bpf_was_lost; /* set by the owner when the collector is about to forget the programs */
	op_kernel_parts modules, programs; /* sorted */
	uint64_t checked; /* when they were last known to be right */
	uint64_t uevents, bpf_generation; /* when those were listed */
	int uevent_count_fd; /* read at every update, and opening costs far more; or -1 */
};

void op_kernel_scan_init(struct op_kernel_scan *scan);
void op_kernel_scan_deinit(struct op_kernel_scan *scan);

/**
 * Bring @collector up to date, which is cheap if nothing has changed. kallsyms is read the first
 * time, and when a module is new.
 *
 * It is not known when, since the last call, code came or went. So @later is told that what is gone
 * went at the last call, and that what may have taken another's place came only now. The first
 * call does not use @later.
 */
int op_kernel_scan_update(struct op_kernel_scan *scan, struct op_collector *collector,
			  struct op_change_sink *later, struct op_error *err);

/** The running kernel's build-id. False if it has none. */
bool op_kernel_build_id(struct op_id *ret);
