// SPDX-License-Identifier: GPL-2.0-or-later
/* Adding inputs to a session, each sample once however they and the session overlap. */
#pragma once

#include "libread/input_kinds.h"

struct op_import_summary {
	uint64_t offered; /* distinct samples in the inputs */
	uint64_t added; /* those of them that the session lacked */
	uint64_t session_size; /* in bytes, afterwards */
	bool superseded; /* a conversion in the inputs took the place of the session's own */
};

/**
 * Add all of @inputs to SESSION_DIR/samples/@name, or after a failure none. Damage in an input is
 * EBADMSG, a merge that could lose samples EEXIST, and a session that has a writer EBUSY.
 */
int op_import(const op_inputs *inputs, const char *session_dir, const char *name,
	      const struct op_notices *notices, struct op_error *err,
	      struct op_import_summary *ret);

/** Fail as op_import() does if one of @inputs is `damaged` or has `lost_samples`. */
int op_import_refuse_loss(struct op_input *const *inputs, size_t count, struct op_error *err);
