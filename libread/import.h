// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds inputs to a session. A sample that is in several of them, or in the session, counts once. */
#pragma once

#include "libread/input_kinds.h"

struct op_import_summary {
	uint64_t offered; /* distinct samples in the inputs */
	uint64_t added; /* offered samples that the session lacked */
	uint64_t session_size; /* in bytes, afterwards */
	/* An input replaced the session's earlier import of the same foreign file. */
	bool superseded;
};

/**
 * Add @inputs to SESSION_DIR/samples/@name. After a failure the session is unchanged. Fails with
 * EBADMSG if an input is damaged, with EEXIST if merging could lose samples, and with EBUSY if
 * another process is writing the session.
 */
int op_import(const op_inputs *inputs, const char *session_dir, const char *name,
	      const struct op_notices *notices, struct op_error *err,
	      struct op_import_summary *ret);

/** Fail as op_import() does if one of @inputs is `damaged` or has `lost_samples`. */
int op_import_refuse_loss(struct op_input *const *inputs, size_t count, struct op_error *err);
