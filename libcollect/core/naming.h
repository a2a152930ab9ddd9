// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the functions that a window's samples hit, so that a session needs no binary later. */
#pragma once

#include "libcollect/counts/window_counts.h"
#include "libcollect/maps/maps.h"
#include "libcollect/runtimes/frame_names.h"

enum op_naming_scope {
	OP_NAME_ALL_IMAGES,
	OP_NAME_ENDANGERED_FILES, /* those that are about to be closed, or may be overwritten */
};

/** Add to each image's `unsaved_names` the functions that @window hit and that have no name yet. */
int op_name_hits(struct op_maps *maps, struct op_window_counts *window,
		 const struct op_frame_names *frame_names, enum op_naming_scope scope,
		 struct op_error *err);

/** Add the names that helpers found after op_name_hits() had returned. True if there are any. */
bool op_take_late_names(struct op_maps *maps);
