// SPDX-License-Identifier: GPL-2.0-or-later
/* The versions of V8 that can be read. */
#pragma once

#include "libcollect/runtimes/node/table.h"
#include "libcollect/runtimes/runtime.h"

/** Every build of Node defines this symbol. */
#define OP_V8_MAJOR_SYMBOL "_ZN2v88internal7Version6major_E"

/** Describe the V8 in @file. Fails with ENOTSUP for an unknown version or kind of build. */
int op_v8_table_of(const struct op_runtime_file *file, struct op_error *err,
		   struct op_v8_table *ret);
