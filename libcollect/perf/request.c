// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/perf/request.h"

#include <time.h>
#include <unistd.h>

#include "libcollect/ring_size.h"
#include "libcollect/unwind/unwind.h"
#include "libmachine/perf_open.h"

enum { CHANGE_RING_BYTES = 256 << 10, RING_MIN_BYTES = 16 << 10, RING_MAX_BYTES = 1 << 30 };

enum { OFF_CPU_STACK_DEPTH = 64, WAKEUP_RING_BYTES = 1 << 20 };

/* In nanoseconds or in events. */
enum { LEAST_PERIOD_FOR_COPIES = 100000 };

static uint32_t least_ring_size(void)
{
	return OP_MAX((uint32_t)getpagesize(), (uint32_t)RING_MIN_BYTES);
}

unsigned int op_perf_spare_halvings(const struct op_recorder_options *options)
{
	return options->runtimes && !options->stack_depth && !options->data_addresses ? 3 : 0;
}

/* The size of a ring that is not for samples, which may take half as much as those for samples. */
static uint32_t side_ring_size(const struct op_recorder_options *options, uint32_t usual,
			       unsigned int shrink)
{
	while (options->ring_limit && usual > options->ring_limit / 2)
		usual /= 2;
	shrink -= OP_MIN(shrink, op_perf_spare_halvings(options));
	return OP_MAX(usual >> shrink, least_ring_size());
}

static struct op_perf_request new_request(const struct op_recorder_options *options,
					  const struct op_event_spec *event, bool by_cgroup)
{
	struct op_perf_request request = { .attr = op_perf_attr(event), .by_cgroup = by_cgroup };

	request.attr.sample_type = OP_PERF_PLAIN_FIELDS;
	request.attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	request.attr.sample_id_all = 1;
	request.attr.use_clockid = 1;
	request.attr.clockid = CLOCK_MONOTONIC;
	request.attr.watermark = 1;
	request.attr.inherit = !by_cgroup && options->scope != OP_SCOPE_SYSTEM;
	request.attr.enable_on_exec = !by_cgroup && options->scope == OP_SCOPE_COMMAND;
	return request;
}

/*
 * Changes are never limited to cgroups, since a process that moves in has mapped its code before.
 *
 * Build-ids are not asked for: kernels then mark the records of every other profiler that is
 * running as holding one too, and the inode is needed anyway to find the file.
 */
struct op_perf_request op_perf_change_request(const struct op_recorder_options *options,
					      unsigned int shrink)
{
	const struct op_event_spec dummy = { .type = PERF_TYPE_SOFTWARE,
					     .config = PERF_COUNT_SW_DUMMY,
					     .user = true };
	/* With data addresses, each mmap(), brk() and new page of stack adds a record. */
	const uint32_t usual =
		options->scope == OP_SCOPE_SYSTEM ? OP_PERF_ROOMY_CHANGE_BYTES : CHANGE_RING_BYTES;
	const uint32_t bytes = options->data_addresses ? 8 * CHANGE_RING_BYTES : usual;
	struct op_perf_request request = new_request(options, &dummy, false);

	request.name = options->events[0].name;
	request.ring_size = side_ring_size(options, bytes, shrink);
	request.attr.disabled = request.attr.enable_on_exec;
	request.attr.mmap = request.attr.mmap2 = 1;
	request.attr.mmap_data = request.layout.data_maps = options->data_addresses;
	request.attr.comm = request.attr.comm_exec = 1;
	request.attr.task = 1;
	op_perf_set_flag(&request.attr, OP_PERF_KSYMBOL, true);
	op_perf_set_flag(&request.attr, OP_PERF_CGROUP, true);
	request.attr.wakeup_watermark = 1;
	return request;
}

/* 32 KB holds the whole stack of most programs. Only the part in use is copied. */
static uint32_t stack_copy_size(const struct op_recorder_options *options)
{
	if (options->stack_copy)
		return options->stack_copy / sizeof(uint64_t) * sizeof(uint64_t);
	return options->stack_depth > 64 ? 48 << 10 : 32 << 10;
}

static void size_sample_ring(const struct op_recorder_options *options,
			     const struct op_event_spec *event, unsigned int shrink,
			     struct op_perf_request *request)
{
	const uint64_t words =
		4 + (request->layout.max_depth ? 3 + OP_GUESSED_STACK_DEPTH : 0) +
		(request->attr.sample_type & PERF_SAMPLE_CGROUP ? 1 : 0) +
		(request->attr.sample_stack_user ?
			 3 + (uint64_t)__builtin_popcountll(request->attr.sample_regs_user) :
			 0);
	struct op_ring_need need = {
		.events = event,
		.event_count = 1,
		.sample_bytes = words * sizeof(uint64_t) + request->attr.sample_stack_user +
				(options->runtimes ? OP_BPF_USUAL_FRAME_BYTES : 0),
		.copies_stacks = request->attr.sample_stack_user && request->layout.max_depth,
		.bursts = options->data_addresses || op_event_is_tracepoint(event),
		.least = least_ring_size(),
		.most = RING_MAX_BYTES
	};

	/* A ring that cannot hold a few samples would lose them all. */
	while (need.least < 4 * need.sample_bytes)
		need.least *= 2;
	need.most = op_ring_size(options, &need).bytes >> shrink;
	const struct op_ring_size ring = op_ring_size(options, &need);

	request->ring_size = ring.bytes;
	request->attr.wakeup_watermark = ring.wake_at;
	const uint64_t largest = need.sample_bytes + request->layout.max_depth * sizeof(uint64_t);

	if (op_event_is_timer(event) && !options->data_addresses)
		request->safe_sleep = (int64_t)(ring.wake_at / largest *
						OP_MIN(event->count, (uint64_t)OP_NS_PER_SECOND));
}

/* A timer gives no address, so that is worked out from the registers. */
static void ask_for_registers(struct op_perf_request *request)
{
	request->attr.sample_type |= PERF_SAMPLE_REGS_USER;
	request->attr.sample_regs_user = op_perf_register_mask();
	request->layout.finds_access = true;
}

/* The stack pointer tells a thread's stack from other anonymous memory. */
static void ask_for_data_address(struct op_perf_request *request)
{
	request->attr.sample_type |= PERF_SAMPLE_ADDR;
	if (request->attr.sample_regs_user || !op_perf_stack_pointer_mask())
		return;
	request->attr.sample_type |= PERF_SAMPLE_REGS_USER;
	request->attr.sample_regs_user = op_perf_stack_pointer_mask();
	request->layout.only_stack_pointer = true;
}

/*
 * Without stacks, a runtime still needs the registers and the innermost frame. That makes a sample
 * 14 times larger, so it is left out for events that may come too fast for the rings.
 */
static bool copies_innermost_frame(const struct op_recorder_options *options,
				   const struct op_event_spec *event)
{
	if (!options->runtimes || !op_can_unwind() || options->data_addresses || event->off_cpu)
		return false;
	return (op_event_is_timer(event) || op_event_is_hardware(event)) &&
	       event->count >= LEAST_PERIOD_FOR_COPIES;
}

struct op_perf_request op_perf_sample_request(const struct op_recorder_options *options,
					      const struct op_event_spec *event,
					      unsigned int shrink)
{
	struct op_perf_request request = new_request(options, event, options->cgroup_count > 0);
	/*
	 * OFF_CPU records stacks even if none were asked for: only the stack shows why a thread
	 * waits.
	 */
	long depth = OP_MIN((long)(options->stack_depth	  ?:
					   event->off_cpu ? OFF_CPU_STACK_DEPTH :
							    0),
			    op_kernel_setting("perf_event_max_stack", PERF_MAX_STACK_DEPTH));

	request.name = event->name;
	request.attr.sample_period = request.layout.period = event->count;
	request.attr.read_format |= PERF_FORMAT_LOST;
	if (event->off_cpu) {
		request.attr.sample_period = 1;
		request.attr.context_switch = 1;
		request.attr.exclude_user = 0;
		request.layout.switches = event->kernel ? OP_SWITCHES_SAMPLED : OP_SWITCHES_ONLY;
		depth = event->kernel ? depth : 0;
	}
	/*
	 * A hit of some tracepoints, such as sched_stat_runtime, stands for many events. Asked for
	 * the period, the kernel gives one sample of that weight, and not one for each event.
	 */
	if (op_event_is_tracepoint(event) && event->count == 1)
		request.attr.sample_type |= PERF_SAMPLE_PERIOD;
	request.attr.sample_type |= PERF_SAMPLE_CGROUP;
	if (depth > 0) {
		request.attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
		request.attr.sample_max_stack = (uint16_t)depth;
		request.layout.max_depth = (uint32_t)depth;
		request.layout.only_user_pc =
			op_kernel_invents_callers() && options->unwind != OP_UNWIND_FP;
	}
	/* The kernel still follows the frame pointers, which may lead beyond the copy. */
	if (depth > 0 ? op_wants_unwinding(options) : copies_innermost_frame(options, event)) {
		request.attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		request.attr.sample_regs_user = op_perf_register_mask();
		request.attr.sample_stack_user =
			depth > 0 ? stack_copy_size(options) : OP_LEAF_STACK_COPY;
	}
	if (options->data_addresses && op_event_is_timer(event))
		ask_for_registers(&request);
	else if (options->data_addresses)
		ask_for_data_address(&request);
	size_sample_ring(options, event, shrink, &request);
	return request;
}

struct op_perf_request op_perf_wakeup_request(const struct op_recorder_options *options,
					      struct op_wakeup_point point, unsigned int shrink)
{
	const struct op_event_spec tracepoint = {
		.type = PERF_TYPE_TRACEPOINT, .config = point.id, .kernel = true, .user = true
	};
	struct op_perf_request request = new_request(options, &tracepoint, false);

	request.name = "sched_wakeup";
	request.ring_size = side_ring_size(options, WAKEUP_RING_BYTES, shrink);
	request.attr.inherit = request.attr.enable_on_exec = 0;
	request.attr.sample_period = 1;
	request.attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW;
	request.attr.read_format |= PERF_FORMAT_LOST;
	request.attr.wakeup_watermark = (uint32_t)request.ring_size / 2;
	request.layout.switches = OP_SWITCHES_WAKEUPS;
	request.layout.woken_offset = point.tid_offset;
	return request;
}
