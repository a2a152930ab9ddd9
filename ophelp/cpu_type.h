// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses the CPU model whose events are listed: this machine's, or that of --cpu-type. */
#pragma once

#include "libmachine/event.h"

struct cpu_type {
	char name[128]; /* the name to show to users */
	enum op_event_choice events;
};

/**
 * Choose the CPU type for the rest of this process. @word is OProfile's or libpfm4's name for it,
 * or NULL for this machine.
 */
int cpu_type_choose(const char *word, struct op_error *err, struct cpu_type *ret);
