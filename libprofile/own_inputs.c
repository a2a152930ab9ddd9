// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/own_inputs.h"

#include "libformat/session.h"

static bool is_session(const struct op_candidate *candidate)
{
	return candidate->is_directory && faccessat(candidate->fd, "journal", F_OK, 0) == 0;
}

static int open_session(const struct op_candidate *candidate, struct op_error *err,
			op_inputs *inputs)
{
	struct op_input *input;

	OP_TRY(op_session_open(candidate->path, candidate->options->notices, err, &input));
	return op_inputs_add(inputs, input, err);
}

const struct op_input_kind op_session_kind = { "a session", is_session, open_session };
