// SPDX-License-Identifier: GPL-2.0-or-later
/* The functions of inputs.h for a device's opreport, which reads only what opsample wrote. */
#include "libformat/session/session.h"
#include "libread/open/inputs.h"
#include "libread/own_inputs.h"

static const struct op_input_kind *const kinds[] = {
	&op_archive_kind, &op_session_kind, &op_tree_kind, &op_archive_directory_kind, NULL,
};

int op_inputs_open_path(const char *path, const struct op_open_options *options,
			struct op_error *err, op_inputs *inputs)
{
	return op_inputs_open_as(kinds, path, options, err, inputs);
}

int op_inputs_open(const struct op_spec *spec, struct op_open_options options, struct op_error *err,
		   op_inputs *inputs)
{
	if (spec->fleets.len)
		return op_hint(err, op_fail(err, ENOTSUP, "a device's opreport reads no fleet"),
			       "Run opreport on the analysis host.");
	options.sessions = &spec->sessions;
	if (op_open_recent_part(spec, &options, inputs))
		return 0;
	for (size_t i = 0; i < spec->archives.len; i++)
		OP_TRY(op_inputs_open_path(spec->archives.items[i], &options, err, inputs));
	for (size_t i = 0; !spec->archives.len && i < spec->sessions.len; i++)
		OP_TRY(op_session_open_named(op_session_open, options.session_dir,
					     spec->sessions.items[i], options.notices, err,
					     inputs));
	return 0;
}
