// SPDX-License-Identifier: GPL-2.0-or-later
/* What an analysis host reads. readers.h declares it. */
#include "libread/callgrind/callgrind.h"
#include "libread/fleet/fleet.h"
#include "libread/open/readers.h"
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

const struct op_readers op_readers = { kinds, op_any_session_open, op_fleet_open };
