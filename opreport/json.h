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

/** `samples`, `weight` and `percent`. */
void add_tally(struct op_buffer *text, struct op_tally tally, const struct op_class *class);

/** Open a row's object, with its event, class, application and image. */
void begin_row(struct report *report, const struct op_class *class, const struct op_image_ref *app,
	       const struct op_image_ref *object);

/** A class's cell in a row's list, or NULL. */
const struct op_cell *find_cell(const struct op_cell *cell, size_t class_index);

/** The rows of --data; none without it. */
void add_data_rows(struct report *report);
