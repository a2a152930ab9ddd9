// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the line of a Python frame, in the table that was copied with it. */
#pragma once

#include "libcollect/runtimes/bpf/record.h"
#include "libcollect/runtimes/python/table.h"

/** 0 if the instruction has no line, or the copy of the table does not reach it. */
uint32_t op_python_line(enum op_python_lines form, const struct op_copied_frame *frame);
