// SPDX-License-Identifier: GPL-2.0-or-later
/* The running kernel's text and modules, with their names from kallsyms. */
#pragma once

#include "libcollect/collector.h"

struct op_known_module {
	char name[64];
	uint64_t start, end;
};

/** Set the first two fields, or leave them 0, and zero the rest. */
struct op_kernel_scan {
	uint64_t text_start, text_end; /* as the user gave them */
	bool scanned;
	bool hidden; /* kallsyms showed no addresses */
	OP_ARRAY(struct op_known_module) modules;
};

void op_kernel_scan_deinit(struct op_kernel_scan *scan);

/** Bring @collector up to date. kallsyms is read the first time, and when a module is new. */
int op_kernel_scan_update(struct op_kernel_scan *scan, struct op_collector *collector,
			  struct op_error *err);

/** The running kernel's build-id. False if it has none. */
bool op_kernel_build_id(struct op_id *ret);
