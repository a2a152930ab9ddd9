// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/recorder/pump.h"

#include "libcollect/labels/regions.h"
#include "libcollect/maps/proc_scan.h"
#include "libcollect/runtimes/registry.h"
#include "libcollect/unwind/unwind.h"
#include "libmachine/record_clock.h"

/*
 * A round leaves records younger than this for the next one. The kernel stamps a record just before
 * writing it, so another ring may yet receive one with an earlier time.
 */
#define SETTLING_TIME OP_NS_PER_MS
/* How often to wake for region marks, which must be read before newer ones overwrite them. */
#define REGION_INTERVAL (10 * OP_NS_PER_MS)
#define REGION_SEARCH_INTERVAL (100 * OP_NS_PER_MS)
#define REAP_INTERVAL (250 * OP_NS_PER_MS)
#define RESCAN_INTERVAL (5 * OP_NS_PER_SECOND)
#define FILE_ROUND_INTERVAL (5 * OP_NS_PER_SECOND)

int op_pump_init(struct op_pump *pump, const struct op_recorder_options *options,
		 struct op_source *source, uint64_t salt, struct op_error *err)
{
	struct op_helpers *helpers = op_helpers_create(&options->notices);
	const struct op_collector_options collector_options = {
		.by_cpu = options->separate & OP_SEPARATE_CPU,
		.by_thread = options->separate & OP_SEPARATE_THREAD,
		.by_cgroup = options->separate & OP_SEPARATE_CGROUP,
		.names_threads = true,
		.names_cgroups = true,
		.command_cgroup = options->scope == OP_SCOPE_COMMAND && options->cgroup_count ?
					  options->cgroups[0] :
					  NULL,
		.include_idle = options->include_idle,
		.data_addresses = options->data_addresses,
		.jit_names = true,
		.image_filter = options->image_filter,
		.image_filter_count = options->image_filter_count,
		.from_first_exec = options->scope == OP_SCOPE_COMMAND,
		.stack_depth = options->stack_depth,
		.runtimes = { .known = op_known_runtimes,
			      .wanted = options->runtimes,
			      .awaits_samples = options->scope == OP_SCOPE_SYSTEM,
			      .source = source,
			      .notices = &options->notices },
		.notices = &options->notices,
		.helpers = helpers,
		.regions = options->regions,
		.access_finder = options->access_finder,
		.salt = salt,
		.lookup = &pump->lookup.lookup,
	};

	*pump = (struct op_pump){ .options = options, .source = source, .helpers = helpers };
	if (!helpers)
		return op_fail_memory(err);
	pump->pace.ages_unknown = source->samples_have_mappings;
	pump->pace.copies_stacks = op_wants_unwinding(options);
	pump->pace.is_patient =
		source->holds_many_changes && !options->runtimes && !pump->pace.copies_stacks;
	pump->pace.last_round = op_record_clock();
	op_live_lookup_init(&pump->lookup, &pump->order, source, &options->notices);
	pump->lookup.helpers = helpers;
	pump->lookup.kernel.text_start = options->kernel_start;
	pump->lookup.kernel.text_end = options->kernel_end;
	OP_TRY(op_collector_create(&collector_options, err, &pump->collector));
	op_order_init(&pump->order, pump->collector);
	pump->copied_code.helpers = helpers;
	if (options->scope != OP_SCOPE_SYSTEM || op_wants_unwinding(options))
		pump->order.copied_code = &pump->copied_code;
	return 0;
}

void op_pump_deinit(struct op_pump *pump)
{
	if (!pump->source)
		return;
	pump->source->destroy(pump->source);
	op_order_deinit(&pump->order);
	op_collector_destroy(pump->collector);
	op_helpers_destroy(pump->helpers);
	op_live_lookup_deinit(&pump->lookup);
	op_array_deinit(&pump->fds);
}

/* The scan is stamped with its start time, so that changes during it are applied afterwards. */
int op_pump_scan(struct op_pump *pump, struct op_error *err)
{
	uint64_t now = (uint64_t)op_record_clock();

	if (pump->source->samples_have_mappings)
		return 0;
	if (pump->options->scope == OP_SCOPE_SYSTEM)
		return op_proc_scan_all(pump->helpers, now, &pump->order.sink, err);
	if (pump->options->scope == OP_SCOPE_PROCESS)
		OP_TRY(op_proc_scan_process(pump->helpers, (uint32_t)pump->options->pid, now,
					    &pump->order.sink, err));
	for (size_t i = 0; i < pump->options->other_pid_count; i++)
		OP_TRY(op_proc_scan_process(pump->helpers, pump->options->other_pids[i], now,
					    &pump->order.sink, err));
	return 0;
}

static int pass_on(struct op_pump *pump, int64_t until, struct op_error *err)
{
	struct op_source *source = pump->source;

	if (op_helpers_collect(pump->helpers))
		op_collector_take_answers(pump->collector);
	OP_TRY(source->read_changes(source, &pump->order.sink, err));
	op_live_lookup_refresh(&pump->lookup);
	/*
	 * Lost changes make the known mappings unreliable, so /proc is scanned again. A process
	 * that the scan misses is looked up when it is next sampled. That also serves between
	 * scans, which are rationed because the ring overflows again while one runs.
	 */
	pump->needs_rescan |= pump->order.lost_changes;
	pump->order.lost_changes = false;
	if (pump->needs_rescan && until >= pump->next_rescan) {
		pump->next_rescan = until + RESCAN_INTERVAL;
		pump->needs_rescan = false;
		op_notify(
			&pump->options->notices, NULL,
			"processes changed too fast to follow, or on a CPU that has just come online; reading /proc again");
		OP_TRY(op_pump_scan(pump, err));
	}
	op_collector_begin_round(pump->collector, (uint64_t)op_record_clock());
	OP_TRY(op_order_run(&pump->order, source->streams.items, source->streams.len,
			    (uint64_t)until, err));
	op_collector_count_ended_waits(pump->collector);
	return 0;
}

void op_pump_learn_kernel(struct op_pump *pump)
{
	pump->lookup.lookup.kernel(&pump->lookup.lookup, &(struct op_sample){ 0 });
}

int op_pump_drain(struct op_pump *pump, struct op_error *err)
{
	const int64_t now = op_record_clock();

	OP_TRY(pass_on(pump, now, err));
	op_collector_count_open_waits(pump->collector, (uint64_t)now);
	return 0;
}

static int await_helpers(struct op_pump *pump, int64_t deadline, struct op_error *err)
{
	while (op_record_clock() < deadline && op_helpers_await(pump->helpers))
		OP_TRY(pass_on(pump, op_record_clock() - SETTLING_TIME, err));
	return 0;
}

int op_pump_await_names(struct op_pump *pump, int64_t deadline, struct op_error *err)
{
	OP_TRY(op_pump_drain(pump, err));
	if (!op_helpers_were_used(pump->helpers))
		return 0;
	/* A file's names can be asked for only once it is identified. */
	OP_TRY(await_helpers(pump, deadline, err));
	op_collector_read_jit_names(pump->collector);
	/* The flush looks again, and reports any failure. */
	op_collector_find_names(pump->collector, NULL);
	return await_helpers(pump, deadline, err);
}

/* Begin to identify the file at @path, which may not exist. */
static int foresee_file(struct op_pump *pump, const char *path, struct op_error *err)
{
	struct op_mapped_image mapped;
	struct stat status;

	if (stat(path, &status) < 0)
		return 0;
	const struct op_change change = {
		.kind = OP_CHANGE_MAP,
		.time = (uint64_t)op_record_clock(),
		.pid = (uint32_t)pump->options->pid,
		.tid = (uint32_t)pump->options->pid,
		.map = { .path = path, .device = status.st_dev, .inode = status.st_ino },
	};

	/* A file that nothing maps stays known for some seconds. */
	OP_TRY(op_collector_resolve(pump->collector, &change, err, &mapped));
	op_mapped_image_release(mapped);
	return 0;
}

int op_pump_meet_runtimes(struct op_pump *pump, const struct op_expected_runtimes *expected,
			  int64_t deadline, struct op_error *err)
{
	const bool attaches = pump->options->runtimes && pump->options->scope == OP_SCOPE_PROCESS;

	if (!attaches && !expected->ids && !pump->source->program)
		return 0;
	for (size_t id = 0; id < OP_RUNTIME_COUNT; id++)
		OP_TRY(foresee_file(pump, expected->paths[id], err));
	OP_TRY(op_pump_await_names(pump, deadline, err));
	/* A runtime is read as a round begins, so one that the last round met needs another. */
	op_collector_begin_round(pump->collector, (uint64_t)op_record_clock());
	return 0;
}

static int tidy(struct op_pump *pump, int64_t now, struct op_error *err)
{
	const struct op_files *files = &op_collector_maps(pump->collector)->files;

	if (now >= pump->next_reap) {
		pump->next_reap = now + REAP_INTERVAL;
		op_collector_reap(pump->collector, (uint64_t)now);
	}
	if (files->not_kept && !pump->told_of_descriptors) {
		pump->told_of_descriptors = true;
		op_notify(
			&pump->options->notices,
			"Reports will need those files for their names. Raise the hard limit: ulimit -Hn.",
			"more files are mapped than can be held open");
	}
	/*
	 * Each release ages the unmapped files by one round. When descriptors are short, it is done
	 * at every wake-up, so that those files are closed sooner. The same goes for a backlog.
	 */
	if (now < pump->next_file_round && !files->short_of_descriptors && !files->has_overdue)
		return 0;
	pump->next_file_round = now + FILE_ROUND_INTERVAL;
	op_helpers_trim(pump->helpers);
	return op_collector_release_files(pump->collector, err);
}

static struct op_activity activity_of(const struct op_pump *pump)
{
	const struct op_files *files = &op_collector_maps(pump->collector)->files;

	return (struct op_activity){
		.changes = pump->order.arrivals,
		.stored_samples =
			op_fates_total(op_collector_fates(pump->collector)).fates[OP_FATE_STORED],
		.files_sought = files->sought,
		.files_opened = files->opened,
		.urgent_samples = op_collector_urgent_samples(pump->collector),
	};
}

static int do_round(struct op_pump *pump, struct op_error *err)
{
	const struct op_activity before = activity_of(pump);
	const int64_t now = op_record_clock();

	OP_TRY(pass_on(pump, now - SETTLING_TIME, err));
	op_pace_note(&pump->pace, now, before, activity_of(pump));
	return tidy(pump, now, err);
}

int op_pump_step(struct op_pump *pump, struct pollfd *fds, size_t count, int64_t deadline,
		 struct op_error *err)
{
	struct op_source *source = pump->source;
	const int64_t now = op_record_clock();
	int64_t wait = op_pace_wait(&pump->pace, now);
	int ready = 0;

	if (pump->options->regions)
		wait = OP_MIN(wait, op_regions_in_use(pump->options->regions) ?
					    REGION_INTERVAL :
					    REGION_SEARCH_INTERVAL);
	if (op_collector_maps(pump->collector)->files.has_overdue)
		wait = 0;
	wait = OP_MAX(OP_MIN(wait, deadline - now), 0);

	pump->fds.len = 0;
	if (!source->watch(source, op_pace_hears_changes(&pump->pace, now), wait, &pump->fds))
		return op_fail_memory(err);
	const size_t source_count = pump->fds.len;

	if (!op_helpers_watch(pump->helpers, &pump->fds, &wait) ||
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
	source->woken(source, pump->fds.items, source_count);
	OP_TRY(do_round(pump, err));
	return ready;
}
