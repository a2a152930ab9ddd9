// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcount/meter.h"

#include <elf.h>
#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "libmachine/perf_open.h"
#include "libmachine/pmu.h"
#include "libmachine/privileges.h"
#include "libutil/cleanup.h"
#include "libutil/file.h"
#include "libutil/text.h"

/* The kernel returns its internal ENOTSUPP for an instruction that a uprobe cannot step over. */
enum { KERNEL_ENOTSUPP = 524 };

/* The open_ functions return 0 or a negative errno, which explain() puts into words. */
static int open_attr(struct op_meter *meter, struct perf_event_attr attr,
		     struct op_meter_place place)
{
	attr.size = sizeof(attr);
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.inherit = place.inherit;
	attr.disabled = place.from_exec;
	attr.enable_on_exec = place.from_exec;
	if (!op_array_reserve(&meter->fds, meter->fds.len + 1))
		return -ENOMEM;
	const int fd = op_perf_open(&attr, place.tid, place.cpu);

	if (fd < 0)
		return -errno;
	meter->fds.items[meter->fds.len++] = fd;
	return 0;
}

static int open_on_each_cpu(struct op_meter *meter, struct perf_event_attr attr,
			    const struct op_event_variant *variant, struct op_meter_place place)
{
	for (place.cpu = 0; place.cpu < OP_CPU_WORDS * 64; place.cpu++) {
		if (op_event_variant_lists(variant, (uint32_t)place.cpu))
			OP_TRY(open_attr(meter, attr, place));
	}
	return 0;
}

static int open_event(struct op_meter *meter, const struct op_event_spec *event,
		      struct op_meter_place place)
{
	const struct perf_event_attr clock = { .type = PERF_TYPE_SOFTWARE,
					       .config = PERF_COUNT_SW_DUMMY,
					       .exclude_kernel = 1 };
	const struct op_event_variant *own =
		place.cpu < 0 ? NULL : op_event_variant_on(event, (uint32_t)place.cpu);
	struct perf_event_attr attr = op_perf_attr(event);

	meter->multiplexed = op_event_is_hardware(event);
	/*
	 * A task's event is also enabled while the task runs on other CPUs, so a separate clock
	 * must measure its time on this CPU.
	 */
	meter->first_is_clock = meter->multiplexed && place.tid >= 0 && place.cpu >= 0;
	if (meter->first_is_clock)
		OP_TRY(open_attr(meter, clock, place));
	if (!event->variant_count)
		return open_attr(meter, attr, place);
	for (size_t i = 0; i < event->variant_count; i++) {
		if (event->variants[i].offline || (place.cpu >= 0 && own != &event->variants[i]))
			continue;
		op_perf_select(&attr, &event->variants[i]);
		OP_TRY(event->variants[i].needs_cpu && place.cpu < 0 ?
			       open_on_each_cpu(meter, attr, &event->variants[i], place) :
			       open_attr(meter, attr, place));
	}
	return 0;
}

static int open_uprobe(struct op_meter *meter, const struct op_probe_point *point,
		       struct op_meter_place place)
{
	char text[32];
	uint64_t type;

	if (!op_read_first_line(OP_PMU_DIRECTORY "/uprobe/type", text, sizeof(text)) ||
	    !op_parse_u64(text, 10, &type))
		return -ENODEV;
	snprintf(text, sizeof(text), "/proc/self/fd/%d", point->fd);
	const struct perf_event_attr attr = { .type = (uint32_t)type,
					      .uprobe_path = (uintptr_t)text,
					      .probe_offset = point->offset };

	return open_attr(meter, attr, place);
}

static int open_watchpoint(struct op_meter *meter, enum op_measure_kind kind, uint64_t address,
			   uint8_t length, struct op_meter_place place)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_BREAKPOINT,
		.bp_type = kind == OP_MEASURE_WRITES ? HW_BREAKPOINT_W : HW_BREAKPOINT_RW,
		.bp_addr = address,
		.bp_len = length,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};

	return open_attr(meter, attr, place);
}

static int proc_failure(void)
{
	return errno == ENOENT ? -ESRCH : -errno;
}

/** Find the run-time address of the entry point of the task's program. */
static int find_entry(pid_t tid, uint8_t word_size, uint64_t *ret)
{
	union {
		uint32_t narrow[256];
		uint64_t wide[128];
	} vector;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/auxv", tid);
	OP_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	const ssize_t len = fd < 0 ? -1 : read(fd, &vector, sizeof(vector));

	if (len < 0)
		return proc_failure();
	for (size_t i = 0; (i + 2) * word_size <= (size_t)len; i += 2) {
		if ((word_size == 4 ? vector.narrow[i] : vector.wide[i]) == AT_ENTRY) {
			*ret = word_size == 4 ? vector.narrow[i + 1] : vector.wide[i + 1];
			return 0;
		}
	}
	return -ESRCH;
}

static int open_probe_point(struct op_meter *meter, enum op_measure_kind kind,
			    const struct op_probe_point *point, struct op_meter_place place)
{
	struct stat program;
	uint64_t entry = 0;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/exe", place.tid);
	if (point->in_program) {
		if (stat(path, &program) < 0)
			return proc_failure();
		if (program.st_dev != point->device || program.st_ino != point->inode)
			return 0;
	}
	if (kind == OP_MEASURE_CALLS)
		return open_uprobe(meter, point, place);
	OP_TRY(find_entry(place.tid, point->word_size, &entry));
	return open_watchpoint(meter, kind, entry + point->offset, point->length, place);
}

static int explain(const struct op_measure *measure, int cause, pid_t tid, struct op_error *err)
{
	const bool calls = measure->kind == OP_MEASURE_CALLS;
	const char *why = NULL;
	const char *hint = "Sample with operf instead.";

	if (measure->kind == OP_MEASURE_EVENT)
		return op_perf_explain(cause, "count", measure->label, tid, err);
	if (calls && (cause == EACCES || cause == EPERM)) {
		why = "uprobes are not permitted";
		hint = geteuid() ? "Run as root, or grant CAP_SYS_ADMIN." : "Grant CAP_SYS_ADMIN.";
	} else if (calls && (cause == KERNEL_ENOTSUPP || cause == EOPNOTSUPP || cause == EINVAL ||
			     cause == ENOEXEC)) {
		why = "the kernel cannot probe its first instruction";
		hint = "Compile it with -fpatchable-function-entry=1, or count its caller.";
	} else if (cause == ENOSPC) {
		why = "the CPU has too few watchpoint registers";
		hint = "Most have 4, of 8 bytes each. Watch fewer or smaller variables in one run.";
	} else if (cause == ENODEV || cause == ENOENT || cause == EOPNOTSUPP) {
		why = calls ? "this kernel lacks CONFIG_UPROBE_EVENTS" :
			      "this machine has no hardware watchpoints";
	} else {
		return op_perf_explain(cause, "count", measure->label, tid, err);
	}
	return op_hint(err, op_fail(err, cause, "cannot count %s: %s", measure->label, why), "%s",
		       hint);
}

int op_meter_open(struct op_meter *meter, const struct op_measure *measure,
		  struct op_meter_place place, struct op_error *err)
{
	int result = 0;

	if (measure->kind == OP_MEASURE_EVENT)
		result = open_event(meter, &measure->event, place);
	for (size_t i = 0; result == 0 && i < measure->points.len; i++)
		result = open_probe_point(meter, measure->kind, &measure->points.items[i], place);
	return result < 0 ? explain(measure, -result, place.tid, err) : 0;
}

void op_meter_close(struct op_meter *meter)
{
	for (size_t i = 0; i < meter->fds.len; i++)
		close(meter->fds.items[i]);
	op_array_deinit(&meter->fds);
	*meter = (struct op_meter){ 0 };
}

uint64_t op_reading_scaled(struct op_reading reading)
{
	if (!reading.running || reading.running >= reading.enabled)
		return reading.count;
	return (uint64_t)((double)reading.count * (double)reading.enabled /
			  (double)reading.running);
}

int op_meter_collect(struct op_meter *meter, struct op_error *err, struct op_reading *sum)
{
	struct op_reading now = { 0 };

	/* On a hybrid CPU, each part is always enabled but runs only on its own CPUs. */
	for (size_t i = 0; i < meter->fds.len; i++) {
		struct op_reading part;

		if (read(meter->fds.items[i], &part, sizeof(part)) < 0)
			return op_fail_errno(err, "cannot read a counter");
		if (i == 0)
			now.enabled = meter->first_is_clock ? part.running : part.enabled;
		if (i > 0 || !meter->first_is_clock) {
			now.count += part.count;
			now.running += part.running;
		}
	}
	struct op_reading step = { .count = now.count - meter->last.count };

	if (meter->multiplexed) {
		step.enabled = now.enabled - meter->last.enabled;
		step.running = OP_MIN(now.running - meter->last.running, step.enabled);
	}
	meter->last = now;
	sum->count += op_reading_scaled(step);
	sum->enabled += step.enabled;
	sum->running += step.running;
	return 0;
}

static const struct op_meter_place on_self = { .cpu = -1, .from_exec = true };

static int try_event(struct op_measure *measure, bool whole_cpus, const struct op_notices *notices,
		     struct op_error *err)
{
	OP_AUTO(op_meter_close) struct op_meter trial = { 0 };
	struct op_event_spec *event = &measure->event;
	int result = open_event(&trial, event, on_self);

	/* Whoever may count on whole CPUs may count in the kernel, so narrowing would not help. */
	if (result == -EACCES && event->kernel && !whole_cpus) {
		if (op_event_needs_kernel(event))
			return op_perf_explain_kernel("count", measure->label, err);
		event->kernel = false;
		result = open_event(&trial, event, on_self);
		/* The timer needs no notice, since it counts a task's kernel time regardless. */
		if (result == 0 && !op_event_is_timer(event))
			op_notify(notices, op_advice_for(OP_REACH_KERNEL).text,
				  "counting %s in user space only", measure->label);
	}
	return result < 0 ? explain(measure, -result, whole_cpus ? -1 : 0, err) : 0;
}

/*
 * Try a uprobe on this process. The file is mapped first, because the kernel checks the instruction
 * only in a mapping.
 */
static int try_uprobe(const struct op_probe_point *point)
{
	OP_AUTO(op_meter_close) struct op_meter trial = { 0 };
	const size_t page = (size_t)getpagesize();
	void *code = mmap(NULL, page, PROT_READ, MAP_PRIVATE, point->fd,
			  (off_t)(point->offset - point->offset % page));

	if (code == MAP_FAILED)
		return -errno;
	int result = open_uprobe(&trial, point, (struct op_meter_place){ .cpu = -1 });

	munmap(code, page);
	return result;
}

int op_meter_try(struct op_measure *measures, size_t count, bool whole_cpus,
		 const struct op_notices *notices, struct op_error *err)
{
	/* All watchpoints stay open together, since they compete for the same registers. */
	OP_AUTO(op_meter_close) struct op_meter watchpoints = { 0 };
	static const _Alignas(8) uint64_t dummy;

	for (struct op_measure *measure = measures; measure < measures + count; measure++) {
		if (measure->kind == OP_MEASURE_EVENT)
			OP_TRY(try_event(measure, whole_cpus, notices, err));
		for (size_t i = 0; i < measure->points.len; i++) {
			const struct op_probe_point *point = &measure->points.items[i];
			int result =
				measure->kind == OP_MEASURE_CALLS ?
					try_uprobe(point) :
					open_watchpoint(&watchpoints, measure->kind,
							(uintptr_t)&dummy, point->length, on_self);

			if (result < 0)
				return explain(measure, -result, 0, err);
		}
	}
	return 0;
}
