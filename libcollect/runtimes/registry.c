// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/registry.h"

#include "libcollect/runtimes/hotspot/hotspot.h"
#include "libcollect/runtimes/node/node.h"
#include "libcollect/runtimes/python/python.h"

const struct op_runtime *const op_known_runtimes[] = {
	&op_python_runtime,
	&op_hotspot_runtime,
	&op_node_runtime,
	NULL,
};
