// SPDX-License-Identifier: GPL-2.0-or-later
/* The parts of --json that its forms share. Each adds members after an object's first one. */
#pragma once

#include "opreport/report.h"

/** @value may be NULL. */
void add_string(struct op_buffer *text, const char *key, const char *value);
void add_number(struct op_buffer *text, const char *key, uint64_t value);
void add_build_id(struct op_buffer *text, const char *key, const struct op_id *id);

/** `events`, `accounting`, `span` and `machine`. */
void add_profile(struct op_buffer *text, const struct op_profile *profile);

/** `symbol`, and what else says which function @row is. */
void add_function(struct report *report, const struct op_row *row);
