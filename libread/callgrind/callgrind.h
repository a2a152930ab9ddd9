// SPDX-License-Identifier: GPL-2.0-or-later
/* The files of Valgrind's Callgrind and Cachegrind, as an input. docs/callgrind.md describes it. */
#pragma once

#include "libread/input_kinds.h"

extern const struct op_input_kind op_callgrind_kind;

/** Did op_callgrind_kind open @input, or the input that it wraps? */
bool op_is_callgrind_input(const struct op_input *input);
