// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/open/inputs.h"

#include "libread/open/readers.h"
#include "libread/own_inputs.h"

int op_inputs_open_path(const char *path, const struct op_open_options *options,
			struct op_error *err, op_inputs *inputs)
{
	return op_inputs_open_as(op_readers.kinds, path, options, err, inputs);
}

int op_inputs_open(const struct op_spec *spec, struct op_open_options options, struct op_error *err,
		   op_inputs *inputs)
{
	if (spec->fleets.len)
		return op_readers.open_fleet(spec, &options, err, inputs);
	options.sessions = &spec->sessions;
	op_offer_kept_binaries(spec, options.session_dir, options.finder);
	if (op_open_recent_part(spec, &options, inputs))
		return 0;
	for (size_t i = 0; i < spec->archives.len; i++)
		OP_TRY(op_inputs_open_path(spec->archives.items[i], &options, err, inputs));
	for (size_t i = 0; !spec->archives.len && i < spec->sessions.len; i++)
		OP_TRY(op_session_open_named(op_readers.open_session, options.session_dir,
					     spec->sessions.items[i], options.notices, err,
					     inputs));
	return 0;
}
