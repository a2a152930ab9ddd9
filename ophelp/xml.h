// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints the list of events as XML, for ophelp --xml. */
#pragma once

#include "ophelp/cpu_type.h"

int print_events_xml(const struct cpu_type *cpu, struct op_error *err);
