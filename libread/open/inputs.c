// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/open/inputs.h"

#include "libformat/session/session.h"
#include "libread/fleet/fleet.h"
#include "libread/oprofile/legacy.h"

int op_inputs_open(const struct op_spec *spec, struct op_open_options options, struct op_error *err,
		   op_inputs *inputs)
{
	if (spec->fleets.len)
		return op_fleet_open(spec, &options, err, inputs);
	options.sessions = &spec->sessions;
	for (size_t i = 0; i < spec->archives.len; i++)
		OP_TRY(op_inputs_open_path(spec->archives.items[i], &options, err, inputs));
	for (size_t i = 0; !spec->archives.len && i < spec->sessions.len; i++)
		OP_TRY(op_session_open_named(op_any_session_open, options.session_dir,
					     spec->sessions.items[i], options.notices, err,
					     inputs));
	return 0;
}
