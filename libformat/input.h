// SPDX-License-Identifier: GPL-2.0-or-later
/* The interface to stored profile data: an input can be read into a sink any number of times. */
#pragma once

#include "libformat/sink.h"
#include "libutil/array.h"

/** The size of some chunks, with their headers, and the size of their payloads once unpacked. */
struct op_chunk_bytes {
	uint64_t stored, unpacked;
};

/** The flags that an input shares with its wrappers. Reach them through op_input_status(). */
struct op_input_status {
	/* Set by the caller: op_select() prefers this input's conversion to equally good ones. */
	bool wins_ties;
	/* Set by the reader when it skips data that it cannot read. It posts a notice too. */
	bool damaged;
	/* Set by the reader if a specification may have left out samples that the windows count. */
	bool may_be_cut;
	/* Set by op_select() if it left out this input's samples for another conversion's. */
	bool superseded;
	/* Set with `superseded` if the other conversion is incomplete and may lack them. */
	bool lost_samples;
	/* Set by the reader of a compressed format when it opens the input. */
	struct op_chunk_bytes records, binaries;
	/* Set by op_check_expansion(): the bytes that the input needs beyond its allowance. */
	uint64_t excess;
	bool weighed;
};

/** A reader embeds this in its own struct. No input holds the same sample twice. */
struct op_input {
	const char *name; /* for messages */
	/** Pass only the runs and windows to @sink. */
	int (*read_index)(struct op_input *input, struct op_sink *sink, struct op_error *err);
	/** Pass the images, names and blocks to @sink. */
	int (*read_data)(struct op_input *input, struct op_sink *sink, struct op_error *err);
	void (*close)(struct op_input *input);
	/* A wrapper keeps here the input that it reads from and owns. Otherwise it is NULL. */
	struct op_input *wrapped;
	struct op_input_status own_status; /* unused in a wrapper */
};

/** A wrapper has the status of the input that it wraps, so no flag ever needs copying. */
static inline struct op_input_status *op_input_status(struct op_input *input)
{
	while (input->wrapped)
		input = input->wrapped;
	return &input->own_status;
}

static inline void op_input_close(struct op_input *input)
{
	if (input)
		input->close(input);
}

typedef OP_ARRAY(struct op_input *) op_inputs;

/** Append @input to @inputs, which then owns it. On failure, @input is closed. */
int op_inputs_add(op_inputs *inputs, struct op_input *input, struct op_error *err);
void op_inputs_close(op_inputs *inputs);
