// SPDX-License-Identifier: GPL-2.0-or-later
/* The runtimes that this build can read. */
#pragma once

#include "libcollect/runtimes/runtime.h"

/** The list ends with NULL. */
extern const struct op_runtime *const op_known_runtimes[];
