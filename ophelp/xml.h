// SPDX-License-Identifier: GPL-2.0-or-later
/* ophelp --xml. */
#pragma once

#include "ophelp/cpu_type.h"

int print_xml(const struct cpu_type *cpu, struct op_error *err);
