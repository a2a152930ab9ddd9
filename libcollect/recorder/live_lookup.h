// SPDX-License-Identifier: GPL-2.0-or-later
/* Answers the collector's questions about unexplained addresses from the running system. */
#pragma once

#include "libcollect/core/order.h"
#include "libcollect/kernel/kernel_scan.h"

struct op_live_lookup {
	struct op_lookup lookup;
	struct op_change_sink at_once; /* applies a change ahead of those that wait in `order` */
	struct op_order *order;
	const struct op_notices *notices;
	struct op_helpers *helpers; /* borrowed; may be NULL */
	struct op_kernel_scan kernel;
};

/** @order need not be initialised yet. */
void op_live_lookup_init(struct op_live_lookup *live, struct op_order *order,
			 const struct op_source *source, const struct op_notices *notices);
void op_live_lookup_deinit(struct op_live_lookup *live);

/**
 * Catch up with the modules and BPF programs, which can take each other's place without a record.
 * Call it after reading the source's changes, and before its samples.
 */
void op_live_lookup_refresh(struct op_live_lookup *live);
