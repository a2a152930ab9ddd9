// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs the BPF program at a channel's samples, and leads its records into the channel's ring. */
#pragma once

#include "libcollect/options.h"
#include "libcollect/perf/channel.h"

/** Give @attr, of the run's event number @index, the tag that the program reads. */
void op_perf_tag(const struct op_recorder_options *options, const struct op_event_spec *event,
		 uint32_t index, struct perf_event_attr *attr);

/**
 * Attach @program to @channel, and open the event that its records come through. It does only what
 * is left to do, and nothing for an event that cannot have a program.
 */
int op_perf_attach_program(struct op_perf_channel *channel, const struct op_event_spec *event,
			   const struct op_bpf_program *program, struct op_error *err);

/** Close that event. It is tied to its CPU, and so ends when that goes offline. */
void op_perf_close_output(struct op_perf_channel *channel, const struct op_bpf_program *program);
