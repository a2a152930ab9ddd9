// SPDX-License-Identifier: GPL-2.0-or-later
/* CPython. The BPF program copies its frames, so the recorder itself reads none of its memory. */
#pragma once

#include "libcollect/runtimes/runtime.h"

extern const struct op_runtime op_python_runtime;
