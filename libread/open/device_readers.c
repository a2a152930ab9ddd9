// SPDX-License-Identifier: GPL-2.0-or-later
/* A device's opreport reads only what opsample wrote. readers.h declares this. */
#include "libread/open/readers.h"
#include "libread/own_inputs.h"

static const struct op_input_kind *const kinds[] = {
	&op_archive_kind, &op_session_kind, &op_tree_kind, &op_archive_directory_kind, NULL,
};

static int refuse_fleet(OP_UNUSED const struct op_spec *spec,
			OP_UNUSED const struct op_open_options *options, struct op_error *err,
			OP_UNUSED op_inputs *inputs)
{
	return op_hint(err, op_fail(err, ENOTSUP, "a device's opreport reads no fleet"),
		       "Run opreport on the analysis host.");
}

const struct op_readers op_readers = { kinds, op_session_open, refuse_fleet };
