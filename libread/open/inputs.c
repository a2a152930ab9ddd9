// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/open/inputs.h"

#include "libformat/session/session.h"
#include "libread/callgrind/callgrind.h"
#include "libread/fleet/fleet.h"
#include "libread/oprofile/kinds.h"
#include "libread/oprofile/legacy.h"
#include "libread/own_inputs.h"

/*
 * What the reports' `archive:` and opimport can read. The first kind that matches a path opens it,
 * so the less specific kinds come last.
 */
static const struct op_input_kind *const kinds[] = {
	&op_archive_kind, /* by its first bytes or its name */
	&op_callgrind_kind, /* by its first lines */
	&op_legacy_kind, /* by {root} or {kern} */
	&op_session_kind, /* by its journal */
	&op_tree_kind, /* by a journal further down */
	&op_archive_directory_kind, /* any other directory */
	NULL,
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
		return op_fleet_open(spec, &options, err, inputs);
	options.sessions = &spec->sessions;
	op_offer_kept_binaries(spec, options.session_dir, options.finder);
	if (op_open_recent_part(spec, &options, inputs))
		return 0;
	for (size_t i = 0; i < spec->archives.len; i++)
		OP_TRY(op_inputs_open_path(spec->archives.items[i], &options, err, inputs));
	for (size_t i = 0; !spec->archives.len && i < spec->sessions.len; i++)
		OP_TRY(op_session_open_named(op_any_session_open, options.session_dir,
					     spec->sessions.items[i], options.notices, err,
					     inputs));
	return 0;
}
