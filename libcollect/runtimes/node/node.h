// SPDX-License-Identifier: GPL-2.0-or-later
/* JavaScript functions in Node, which the BPF program copies at each sample. */
#pragma once

#include "libcollect/runtimes/runtime.h"

extern const struct op_runtime op_node_runtime;
