// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * With -X perf or -X perf_jit, CPython calls its evaluator through a copy of a few instructions,
 * one for each function. On x86-64, some releases make no frame record there.
 */
#pragma once

#include "libcollect/maps/address_space.h"
#include "libcollect/unwind/frame.h"

/**
 * If @frame, in the generated code of @mapping, is such a trampoline, replace it by its caller.
 * @callee is the mapping of the frame that it called, or NULL if it is the innermost.
 */
bool op_step_out_of_python_trampoline(struct op_native_frame *frame,
				      const struct op_address_space *space,
				      const struct op_mapping *mapping,
				      const struct op_mapping *callee);
