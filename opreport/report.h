// SPDX-License-Identifier: GPL-2.0-or-later
/* The forms that a report takes. Failures to write are kept in the output. */
#pragma once

#include "libcli/output.h"
#include "opreport/options.h"

struct report {
	const struct options *options;
	const struct op_profile *profile;
	struct op_table table;
	struct op_output out;
};

void print_summary(struct report *report);
void print_symbols(struct report *report);
void print_json(struct report *report);
void print_stats(struct report *report);
