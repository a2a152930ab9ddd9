// SPDX-License-Identifier: GPL-2.0-or-later
/* Whose events are meant: this machine's, or those of --cpu-type. */
#pragma once

#include "libmachine/event.h"

struct cpu_type {
	char name[128]; /* for people */
	enum op_event_choice events;
};

/** @word is OProfile's name or libpfm4's, or NULL for this machine. It holds for the process. */
int cpu_type_choose(const char *word, struct op_error *err, struct cpu_type *ret);
