// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/recorder/live_lookup.h"

#include <sys/utsname.h>

#include "libcollect/maps/proc_scan.h"
#include "libmachine/record_clock.h"
#include "libutil/cleanup.h"

/*
 * Receives the changes that a scan of /proc yields for one sample's process. /proc shows the
 * process as it is now, a little after the sample, so it may only add what the collector does not
 * know yet.
 */
struct gap_filler {
	struct op_change_sink sink;
	struct op_order *order;
	const struct op_sample *sample; /* whose code or data nothing explains */
	const struct op_address_space *queued; /* where changes that wait in `order` will map */
};

static bool is_gap(const struct op_process *process, const struct op_change *change)
{
	if (!process)
		return true;
	if (change->kind == OP_CHANGE_EXEC)
		return !process->app;
	if (!op_change_is_map(change))
		return true;
	const struct op_address_space *space =
		change->kind == OP_CHANGE_MAP ? &process->space : &process->data.memory;

	return !op_address_space_overlaps(space, change->map.start, change->map.end);
}

/* mremap() can grow anonymous code in place, so trim from @map the start that is already known. */
static void keep_only_growth(const struct op_process *process, struct op_map *map)
{
	for (const struct op_mapping *known;
	     (known = op_address_space_find(&process->space, map->start)) &&
	     known->end < map->end;) {
		map->offset += known->end - map->start;
		map->start = known->end;
	}
}

static int fill_gap(struct op_change_sink *sink, const struct op_change *found,
		    struct op_error *err)
{
	const struct gap_filler *filler = OP_CONTAINER_OF(sink, struct gap_filler, sink);
	struct op_order *order = filler->order;
	const struct op_process *process =
		op_processes_find(&op_collector_maps(order->collector)->processes, found->pid);
	struct op_change change = *found;

	if (process && change.kind == OP_CHANGE_MAP)
		keep_only_growth(process, &change.map);
	/*
	 * A mapping that holds the sample's address is applied even where it overlaps known ones:
	 * it was moved there without a record, so whatever it overlaps is gone.
	 */
	const uint64_t address = change.kind == OP_CHANGE_DATA_MAP ? filler->sample->data_address :
								     filler->sample->address;
	bool explains = address >= change.map.start && address < change.map.end;

	if ((!explains && !is_gap(process, &change)) ||
	    (op_change_is_map(&change) &&
	     op_address_space_overlaps(filler->queued, change.map.start, change.map.end)))
		return 0;
	return op_collector_change(order->collector, &change, err);
}

static void look_up_process(struct op_lookup *lookup, const struct op_sample *sample)
{
	struct op_live_lookup *live = OP_CONTAINER_OF(lookup, struct op_live_lookup, lookup);
	OP_AUTO(op_address_space_deinit) struct op_address_space queued = { 0 };
	struct gap_filler filler = { { fill_gap,
				       .wants_data_maps = live->order->sink.wants_data_maps },
				     live->order,
				     sample,
				     &queued };

	/* A recorder that lags gets here for most samples, so it must not read /proc in vain. */
	if (op_order_replaces_process(live->order, sample->pid) ||
	    !op_order_list_queued_maps(live->order, sample->pid, &queued))
		return;
	/* A failure is ignored here: the sample stays unexplained, and is counted as such. */
	op_proc_scan_process(live->helpers, sample->pid, (uint64_t)op_record_clock(), &filler.sink,
			     NULL);
}

static int apply_at_once(struct op_change_sink *sink, const struct op_change *change,
			 struct op_error *err)
{
	struct op_live_lookup *live = OP_CONTAINER_OF(sink, struct op_live_lookup, at_once);

	return op_collector_change(live->order->collector, change, err);
}

static void update_kernel(struct op_live_lookup *live)
{
	struct op_error err;

	if (live->kernel.hidden)
		return;
	if (op_kernel_scan_update(&live->kernel, &live->at_once, &live->order->sink, &err) < 0)
		op_notify(live->notices, NULL, "cannot read the kernel's symbols: %s", err.message);
	else if (live->kernel.hidden && live->kernel.text_start)
		op_notify(
			live->notices,
			"Correct --kernel-range, or run as a user who can read its addresses.",
			"kernel samples will have no names: /proc/kallsyms shows no code in the range that was given");
	else if (live->kernel.hidden)
		op_notify(live->notices,
			  "Run as root or with CAP_SYSLOG, and keep kernel.kptr_restrict below 2.",
			  "kernel samples will have no names: /proc/kallsyms shows no addresses");
}

static void look_up_kernel(struct op_lookup *lookup, OP_UNUSED const struct op_sample *sample)
{
	struct op_live_lookup *live = OP_CONTAINER_OF(lookup, struct op_live_lookup, lookup);

	if (!live->kernel.scanned)
		update_kernel(live);
}

/* Does perf_event report the loading and unloading of BPF programs? It does since Linux 5.1. */
static bool perf_reports_bpf(void)
{
	struct utsname system;

	return uname(&system) == 0 && strverscmp(system.release, "5.1") >= 0;
}

void op_live_lookup_refresh(struct op_live_lookup *live)
{
	live->kernel.bpf_was_lost |= live->order->lost_changes;
	if (live->kernel.scanned)
		update_kernel(live);
}

void op_live_lookup_init(struct op_live_lookup *live, struct op_order *order,
			 const struct op_source *source, const struct op_notices *notices)
{
	*live = (struct op_live_lookup){
		.lookup = { .process = look_up_process, .kernel = look_up_kernel },
		.at_once.put = apply_at_once,
		.order = order,
		.notices = notices,
	};
	live->kernel.bpf_is_reported = !source->samples_have_mappings && perf_reports_bpf();
}

void op_live_lookup_deinit(struct op_live_lookup *live)
{
	op_kernel_scan_deinit(&live->kernel);
}
