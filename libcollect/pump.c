// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/pump.h"

#include "libcollect/proc_scan.h"
#include "libcollect/regions.h"
#include "libutil/clock.h"

/* A record is stamped just before it is written, so the newest ones may still be on their way. */
#define SETTLING_TIME OP_NS_PER_MS
/* Unexplained code is looked up in /proc, which works only while its process lives. */
#define BUSY_INTERVAL (100 * OP_NS_PER_MS)
#define IDLE_INTERVAL (6 * OP_NS_PER_SECOND)
/* A build makes thousands of changes a second, and waking for each would cost more than sampling.
 */
#define CHANGE_INTERVAL (25 * OP_NS_PER_MS)
#define EAGER_CHANGE_INTERVAL (2 * OP_NS_PER_MS)
#define EAGER_TIME (250 * OP_NS_PER_MS)
/* A thread's marks must be read before its newer ones overwrite them. */
#define REGION_INTERVAL (10 * OP_NS_PER_MS)
#define REAP_INTERVAL (250 * OP_NS_PER_MS)
#define FILE_ROUND_INTERVAL (5 * OP_NS_PER_SECOND)

/* Fewer stored samples a second than this is an idle machine's background. */
enum { BUSY_RATE = 50 };

int op_pump_init(struct op_pump *pump, const struct op_recorder_options *options,
		 struct op_source *source, uint64_t salt, struct op_error *err)
{
	const struct op_collector_options collector_options = {
		.by_cpu = options->separate & OP_SEPARATE_CPU,
		.by_thread = options->separate & OP_SEPARATE_THREAD,
		.by_cgroup = options->separate & OP_SEPARATE_CGROUP,
		.include_idle = options->include_idle,
		.data_addresses = options->data_addresses,
		.image_filter = options->image_filter,
		.image_filter_count = options->image_filter_count,
		.from_first_exec = options->scope == OP_SCOPE_COMMAND,
		.stack_depth = options->stack_depth,
		.regions = options->regions,
		.salt = salt,
		.lookup = &pump->lookup.lookup,
	};

	*pump = (struct op_pump){ .options = options, .source = source };
	pump->last_round = op_now(CLOCK_MONOTONIC);
	op_live_lookup_init(&pump->lookup, &pump->order, source, &options->notices);
	pump->lookup.kernel.text_start = options->kernel_start;
	pump->lookup.kernel.text_end = options->kernel_end;
	OP_TRY(op_collector_create(&collector_options, err, &pump->collector));
	pump->collector->jits.enabled = true;
	op_order_init(&pump->order, pump->collector);
	source->collector = pump->collector;
	return 0;
}

void op_pump_deinit(struct op_pump *pump)
{
	if (!pump->source)
		return;
	pump->source->destroy(pump->source);
	op_order_deinit(&pump->order);
	op_collector_destroy(pump->collector);
	op_live_lookup_deinit(&pump->lookup);
	op_array_deinit(&pump->fds);
}

/* Changes from the scan's start on are replayed over it, which leads to the right state. */
int op_pump_scan(struct op_pump *pump, struct op_error *err)
{
	uint64_t now = (uint64_t)op_now(CLOCK_MONOTONIC);

	if (pump->source->places_samples)
		return 0;
	if (pump->options->scope == OP_SCOPE_SYSTEM)
		return op_proc_scan_all(now, &pump->order.sink, err);
	if (pump->options->scope == OP_SCOPE_PROCESS)
		return op_proc_scan_process((uint32_t)pump->options->pid, now, &pump->order.sink,
					    err);
	return 0;
}

static int pass_on(struct op_pump *pump, int64_t until, struct op_error *err)
{
	struct op_source *source = pump->source;

	OP_TRY(source->read_changes(source, &pump->order.sink, err));
	op_live_lookup_refresh(&pump->lookup);
	/* Whatever this scan leaves out is looked up when it is next sampled. */
	if (pump->order.lost_changes) {
		pump->order.lost_changes = false;
		op_notify(
			&pump->options->notices, NULL,
			"processes changed too fast to follow, or on a CPU that has just come online; reading /proc again");
		OP_TRY(op_pump_scan(pump, err));
	}
	OP_TRY(op_order_run(&pump->order, source->streams.items, source->streams.len,
			    (uint64_t)until, err));
	op_waits_settle(pump->collector);
	return 0;
}

void op_pump_learn_kernel(struct op_pump *pump)
{
	pump->lookup.lookup.kernel(&pump->lookup.lookup, &(struct op_sample){ 0 });
}

int op_pump_drain(struct op_pump *pump, struct op_error *err)
{
	const int64_t now = op_now(CLOCK_MONOTONIC);

	OP_TRY(pass_on(pump, now, err));
	op_waits_count_open(pump->collector, (uint64_t)now);
	return 0;
}

static int tidy(struct op_pump *pump, int64_t now, struct op_error *err)
{
	if (now >= pump->next_reap) {
		pump->next_reap = now + REAP_INTERVAL;
		op_collector_reap(pump->collector, (uint64_t)now);
	}
	if (now < pump->next_file_round)
		return 0;
	pump->next_file_round = now + FILE_ROUND_INTERVAL;
	return op_collector_release_files(pump->collector, err);
}

static uint64_t stored_so_far(const struct op_pump *pump)
{
	return op_tally_total(&pump->collector->tally).fates[OP_FATE_STORED];
}

static int do_round(struct op_pump *pump, struct op_error *err)
{
	const uint64_t changes = pump->order.arrivals;
	const uint64_t files = pump->collector->files.opened;
	const uint64_t stored = stored_so_far(pump);
	const int64_t now = op_now(CLOCK_MONOTONIC);

	OP_TRY(pass_on(pump, now - SETTLING_TIME, err));
	if (pump->collector->files.opened != files)
		pump->eager_until = now + EAGER_TIME;
	if (pump->order.arrivals != changes) {
		pump->deaf_until =
			now + (now < pump->eager_until ? EAGER_CHANGE_INTERVAL : CHANGE_INTERVAL);
		pump->busy_until = now + 2 * BUSY_INTERVAL;
	}
	if ((int64_t)(stored_so_far(pump) - stored) * (OP_NS_PER_SECOND / BUSY_RATE) >
	    now - pump->last_round)
		pump->busy_until = now + 2 * BUSY_INTERVAL;
	pump->last_round = now;
	return tidy(pump, now, err);
}

int op_pump_step(struct op_pump *pump, struct pollfd *fds, size_t count, int64_t deadline,
		 struct op_error *err)
{
	struct op_source *source = pump->source;
	const int64_t now = op_now(CLOCK_MONOTONIC);
	const bool deaf = now < pump->deaf_until;
	int64_t wait = now < pump->busy_until ? BUSY_INTERVAL : IDLE_INTERVAL;
	int ready = 0;

	if (deaf)
		wait = pump->deaf_until - now;
	if (pump->options->regions)
		wait = OP_MIN(wait, op_regions_in_use(pump->options->regions) ? REGION_INTERVAL :
										BUSY_INTERVAL);
	wait = OP_MAX(OP_MIN(wait, deadline - now), 0);

	pump->fds.len = 0;
	if (!source->watch(source, !deaf, &pump->fds) ||
	    !op_array_reserve(&pump->fds, pump->fds.len + count))
		return op_fail_memory(err);
	struct pollfd *callers = pump->fds.items + pump->fds.len;

	for (size_t i = 0; i < count; i++)
		callers[i] = (struct pollfd){ .fd = fds[i].fd, .events = fds[i].events };
	if (poll(pump->fds.items, pump->fds.len + count,
		 (int)((wait + OP_NS_PER_MS - 1) / OP_NS_PER_MS)) < 0 &&
	    errno != EINTR)
		return op_fail_errno(err, "cannot wait for samples");
	for (size_t i = 0; i < count; i++) {
		fds[i].revents = callers[i].revents;
		ready += fds[i].revents != 0;
	}
	source->woken(source, pump->fds.items, pump->fds.len);
	OP_TRY(do_round(pump, err));
	return ready;
}
