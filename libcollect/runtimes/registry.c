// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/registry.h"

const struct op_runtime *const op_known_runtimes[] = {
	NULL,
};
