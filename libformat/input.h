// SPDX-License-Identifier: GPL-2.0-or-later
/* Stored profile data that can be read, any number of times, into a sink. */
#pragma once

#include "libformat/sink.h"
#include "libutil/array.h"

/** Embed it in the reader. No sample is in one input twice. */
struct op_input {
	const char *name; /* for messages */
	/** Yield the runs and windows only. */
	int (*read_index)(struct op_input *input, struct op_sink *sink, struct op_error *err);
	/** Yield the images, names and blocks that belong to those windows. */
	int (*read_data)(struct op_input *input, struct op_sink *sink, struct op_error *err);
	void (*close)(struct op_input *input);
	bool wins_ties; /* its conversion of a run stands against others that are no better */
	bool damaged; /* set once a read has skipped something, which it also posted as a notice */
	/* Set by op_select() if it left out this input's samples for another conversion's. */
	bool superseded;
	bool lost_samples; /* and that one is not whole, so it may lack them */
};

static inline void op_input_close(struct op_input *input)
{
	if (input)
		input->close(input);
}

typedef OP_ARRAY(struct op_input *) op_inputs;

/** Takes over @input, even if it fails. */
int op_inputs_add(op_inputs *inputs, struct op_input *input, struct op_error *err);
void op_inputs_close(op_inputs *inputs);
