// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/perf/bpf_output.h"

#include <sys/ioctl.h>
#include <time.h>

#include "libmachine/bpf_map.h"
#include "libmachine/perf_open.h"
#include "libutil/cleanup.h"

_Static_assert((int)OP_MAX_EVENTS <= (int)OP_BPF_OUTPUTS_PER_CPU, "each event needs a slot");

void op_perf_tag(const struct op_recorder_options *options, const struct op_event_spec *event,
		 uint32_t index, struct perf_event_attr *attr)
{
	const uint32_t depth = OP_MAX(options->stack_depth, OP_MAX(attr->sample_max_stack, 1U));

	attr->sample_regs_intr = index | depth << OP_BPF_TAG_DEPTH_SHIFT;
	if (op_event_is_timer(event))
		attr->sample_regs_intr |= OP_BPF_TAG_TIMER;
	if (!attr->exclude_kernel && !attr->exclude_user)
		attr->sample_regs_intr |= OP_BPF_TAG_EVERY_PERIOD;
}

static uint32_t slot_of(const struct op_perf_channel *channel)
{
	return channel->cpu * OP_BPF_OUTPUTS_PER_CPU + channel->event;
}

/*
 * The event covers its whole CPU, since the map refuses an inherited one. It has the samples' clock
 * and trailer because the ring's record of a loss is written by whichever event comes next.
 */
static int open_output(struct op_perf_channel *channel, const struct op_bpf_program *program,
		       struct op_error *err)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_RAW,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
			       PERF_FORMAT_LOST,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	OP_AUTO_CLOSE int fd = op_perf_open(&attr, -1, (int)channel->cpu);
	const uint32_t slot = slot_of(channel);

	if (fd < 0 && errno == ENODEV) /* the CPU is offline */
		return 0;
	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, channel->fds.items[0]) < 0 ||
	    op_bpf_map_set(program->outputs, &slot, &fd) < 0)
		return op_fail_errno(err, "cannot open the BPF program's output on CPU %u",
				     channel->cpu);
	channel->bpf_output = op_take_fd(&fd);
	return 0;
}

int op_perf_attach_program(struct op_perf_channel *channel, const struct op_event_spec *event,
			   const struct op_bpf_program *program, struct op_error *err)
{
	/* A tracepoint takes another type of program, and switches alone have no sample. */
	if (event->type == PERF_TYPE_TRACEPOINT || channel->layout.switches == OP_SWITCHES_ONLY)
		return 0;
	if (!channel->copied)
		channel->copied = malloc(sizeof(*channel->copied) + OP_BPF_MAX_FRAME_BYTES);
	if (!channel->copied)
		return op_fail_memory(err);
	channel->safe_sleep = 0;
	if (channel->bpf_output < 0)
		OP_TRY(open_output(channel, program, err));
	for (size_t i = 0; i < channel->fds.len; i++) {
		if (ioctl(channel->fds.items[i], PERF_EVENT_IOC_SET_BPF, program->fd) < 0 &&
		    errno != EEXIST)
			return op_fail_errno(err, "cannot attach the BPF program to %s",
					     event->name);
	}
	return 0;
}

void op_perf_close_output(struct op_perf_channel *channel, const struct op_bpf_program *program)
{
	const uint32_t slot = slot_of(channel);

	if (channel->bpf_output < 0)
		return;
	channel->lost_by_old_outputs = op_perf_channel_read_lost_outputs(channel);
	op_bpf_map_remove(program->outputs, &slot);
	op_close_at(&channel->bpf_output);
}
