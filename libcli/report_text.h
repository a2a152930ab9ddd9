// SPDX-License-Identifier: GPL-2.0-or-later
/* The pieces of OProfile's layouts that the report tools share. */
#pragma once

#include "libprofile/model/profile.h"
#include "libutil/buffer.h"

/** Format @percent for a column that is seven characters wide. */
struct op_short_text op_format_percent(double percent);

/**
 * The sampling period to show for @event: the one that was requested, or the mean if the runs
 * differ.
 */
uint64_t op_event_shown_count(const struct op_profile_event *event);

/** Append the lines that name the CPU, the events and the classes. @profile must have a class. */
void op_add_preamble(struct op_buffer *text, const struct op_profile *profile);

/** The length of the largest count in @class. Exact counts outgrow a column of samples. */
size_t op_class_digits(const struct op_class *class);
