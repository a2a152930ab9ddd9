// SPDX-License-Identifier: GPL-2.0-or-later
/* The PMUs of the CPU cores, from sysfs. A hybrid CPU has one for each kind of core. */
#pragma once

#include "libmachine/event.h"

#define OP_PMU_DIRECTORY "/sys/bus/event_source/devices"

struct op_pmu {
	char name[64];
	struct op_event_variant variant; /* its type and its CPUs */
	int max_precise; /* the highest precise_ip that it claims, or -1 if it knows of no such
			    thing */
};

struct op_pmus {
	struct op_pmu items[OP_MAX_VARIANTS]; /* sorted by name */
	size_t len;
};

void op_pmus_find(const char *directory, struct op_pmus *ret);
bool op_machine_has_pmu(void);

/** On a hybrid CPU, give the generic hardware @event one variant for each PMU. */
void op_pmus_add_generic(const struct op_pmus *pmus, struct op_event_spec *event);

/** On a hybrid CPU, give the raw @event one variant for each PMU, all with the same code. */
void op_pmus_add_raw(const struct op_pmus *pmus, struct op_event_spec *event);

/** The lowest `max_precise` among @pmus, or -1 if there is none. */
int op_pmus_max_precise(const struct op_pmus *pmus);

/** Add a variant to @event for each PMU that accepts @encoding, from libpfm4's table @table. */
void op_pmus_add_encoding(const struct op_pmus *pmus, const char *table,
			  const struct op_event_variant *encoding, struct op_event_spec *event);
