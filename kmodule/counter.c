// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Hardware counters, through the kernel's own perf interface rather than its system call. An
 * overflow may come as an NMI, where no lock can be taken, so it is staged and then finished in
 * an ordinary interrupt. opsample.h declares the functions.
 */
#include <linux/perf_event.h>

#include "opsample.h"

#ifdef CONFIG_PERF_EVENTS

static void on_overflow(struct perf_event *event, struct perf_sample_data *data,
			struct pt_regs *regs)
{
	const struct opsample_counter *counter = event->overflow_handler_context;
	struct opsample_counters *counters = &counter->cpu->counters;
	struct opsample_capture *capture = &counters->staged[counters->produced % OPSAMPLE_STAGED];

	if (counters->produced - READ_ONCE(counters->consumed) == OPSAMPLE_STAGED) {
		atomic_inc(&counters->missed[counter->sampler->event]);
	} else if (opsample_capture(counter->cpu->session, counter->sampler, regs, capture)) {
		/* The perf core sets this value on a counter that it is about to throttle. */
		if (event->hw.interrupts == ~0ULL)
			capture->flags |= OPSAMPLE_THROTTLED;
		/* The producer and the consumer run on one CPU, so a compiler barrier is enough. */
		barrier();
		WRITE_ONCE(counters->produced, counters->produced + 1);
	}
	irq_work_queue(&counters->work);
}

static struct perf_event *create(const struct opsample_sampler *sampler, int cpu,
				 struct opsample_counter *counter)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = sampler->type,
		.config = sampler->config[0],
		.config1 = sampler->config[1],
		.config2 = sampler->config[2],
		.sample_period = sampler->period,
		.exclude_kernel = !(sampler->modes & OPSAMPLE_SAMPLE_KERNEL),
		.exclude_user = !(sampler->modes & OPSAMPLE_SAMPLE_USER),
		/* An event that includes guests keeps KVM from giving the PMU to one. */
		.exclude_guest = 1,
		.disabled = !counter,
	};
	struct perf_event *event;

	event = perf_event_create_kernel_counter(&attr, cpu, NULL, on_overflow, counter);
	/* Some PMUs can exclude nothing. */
	if (event == ERR_PTR(-EINVAL) || event == ERR_PTR(-EOPNOTSUPP)) {
		attr.exclude_guest = 0;
		event = perf_event_create_kernel_counter(&attr, cpu, NULL, on_overflow, counter);
	}
	if (IS_ERR(event) || event->pmu->task_ctx_nr == perf_hw_context)
		return event;
	/* Other kinds of event fire in contexts that on_overflow() is not made for. */
	perf_event_release_kernel(event);
	return ERR_PTR(-EOPNOTSUPP);
}

/* Check that @cpu can count @sampler's event, with a trial counter that is never enabled. */
int opsample_counter_check(const struct opsample_sampler *sampler, int cpu)
{
	struct perf_event *event = create(sampler, cpu, NULL);

	return IS_ERR(event) ? PTR_ERR(event) : perf_event_release_kernel(event);
}

int opsample_counter_start(struct opsample_cpu *cpu, int number, unsigned int index)
{
	struct opsample_counter *counter = &cpu->counters.each[index];
	struct perf_event *event;

	counter->cpu = cpu;
	counter->sampler = &cpu->session->config.samplers[index];
	event = create(counter->sampler, number, counter);
	counter->event = IS_ERR(event) ? NULL : event;
	return PTR_ERR_OR_ZERO(event);
}

void opsample_counters_add_times(struct opsample_cpu *cpu, struct opsample_times *times)
{
	const struct opsample_counter *counter = cpu->counters.each;
	u64 enabled, running;

	for (; counter < cpu->counters.each + OPSAMPLE_MAX_SAMPLERS; counter++) {
		if (!counter->event)
			continue;
		perf_event_read_value(counter->event, &enabled, &running);
		times->enabled[counter->sampler->event] += enabled;
		times->running[counter->sampler->event] += running;
	}
}

void opsample_counters_stop(struct opsample_cpu *cpu)
{
	struct opsample_counter *counter = cpu->counters.each;

	opsample_counters_add_times(cpu, &cpu->session->past_times);
	for (; counter < cpu->counters.each + OPSAMPLE_MAX_SAMPLERS; counter++) {
		if (counter->event)
			perf_event_release_kernel(counter->event);
		counter->event = NULL;
	}
	irq_work_sync(&cpu->counters.work);
}

static void finish_staged(struct irq_work *work)
{
	struct opsample_cpu *cpu = container_of(work, struct opsample_cpu, counters.work);
	struct opsample_counters *counters = &cpu->counters;
	unsigned int event;

	while (counters->consumed != READ_ONCE(counters->produced)) {
		barrier();
		opsample_record(cpu, &counters->staged[counters->consumed % OPSAMPLE_STAGED]);
		barrier();
		WRITE_ONCE(counters->consumed, counters->consumed + 1);
	}
	for (event = 0; event < OPSAMPLE_MAX_EVENTS; event++) {
		if (atomic_read(&counters->missed[event]))
			opsample_ring_lose(&cpu->ring, event,
					   atomic_xchg(&counters->missed[event], 0));
	}
}

void opsample_counters_init(struct opsample_cpu *cpu)
{
	init_irq_work(&cpu->counters.work, finish_staged);
}

#else /* Without perf in the kernel there is only the timer. */

int opsample_counter_check(const struct opsample_sampler *sampler, int cpu)
{
	return -ENOENT;
}

int opsample_counter_start(struct opsample_cpu *cpu, int number, unsigned int index)
{
	return -ENOENT;
}

void opsample_counters_add_times(struct opsample_cpu *cpu, struct opsample_times *times)
{
}

void opsample_counters_stop(struct opsample_cpu *cpu)
{
}

void opsample_counters_init(struct opsample_cpu *cpu)
{
}

#endif
