// SPDX-License-Identifier: GPL-2.0-or-later
/* The PMUs of the CPU cores, from sysfs. A hybrid CPU has one for each kind of core. */
#pragma once

#include "libmachine/event.h"

#define OP_PMU_DIRECTORY "/sys/bus/event_source/devices"

struct op_pmu {
	char name[64];
	struct op_event_variant variant; /* its type and its CPUs */
};

struct op_pmus {
	struct op_pmu items[OP_MAX_VARIANTS]; /* by name */
	size_t len;
};

void op_pmus_find(const char *directory, struct op_pmus *ret);
bool op_machine_has_pmu(void);

/** Give one of the kernel's generic hardware events a variant for each PMU, if there are several.
 */
void op_pmus_spread(const struct op_pmus *pmus, struct op_event_spec *event);

/** Add the variants for an encoding from libpfm4's table @table: none, if no PMU takes it. */
void op_pmus_add_encoding(const struct op_pmus *pmus, const char *table,
			  const struct op_event_variant *encoding, struct op_event_spec *event);
