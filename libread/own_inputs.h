// SPDX-License-Identifier: GPL-2.0-or-later
/* The kinds of input that opsample itself writes. */
#pragma once

#include "libformat/spec/spec.h"
#include "libread/input_kinds.h"

extern const struct op_input_kind op_archive_kind;
extern const struct op_input_kind op_session_kind; /* SESSION_DIR/samples/NAME */
extern const struct op_input_kind op_tree_kind; /* from `oparchive -o DIR`, or a SESSION_DIR */

/** Matches every directory, and opens the archives and trees below it. It must be tried last. */
extern const struct op_input_kind op_archive_directory_kind;

/**
 * Tell @finder of the binaries that operf has kept for @spec's sessions. Samples can be read
 * without them, so a failure is no error.
 */
void op_offer_kept_binaries(const struct op_spec *spec, const char *session_dir,
			    struct op_finder *finder);

/**
 * If @spec asks only for the latest part of one session, and that has a checkpoint to start from,
 * append that part to @inputs and return true.
 */
bool op_open_recent_part(const struct op_spec *spec, const struct op_open_options *options,
			 op_inputs *inputs);

/** Append the archive files right inside @directory, unless the options name sessions. */
int op_open_archives_in(const struct op_candidate *directory, struct op_error *err,
			op_inputs *inputs);
