// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns a profile into the rows that the options ask for, before any layout prints them. */
#pragma once

#include "opreport/common/report.h"

/** Fill `data` for --data, and otherwise `table`, sorted and with the threshold applied. */
int build_table(struct report *report, struct op_error *err);
