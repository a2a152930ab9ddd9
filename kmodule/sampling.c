// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Checking a configuration, and starting and stopping its samplers as CPUs come and go. opsample.h
 * declares the functions.
 */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/perf_event.h>
#include <linux/slab.h>

#include "opsample.h"

/*
 * The session that is sampling. Hotplug callbacks take no argument of ours, and one global is
 * enough because the device has only one opener.
 */
static struct opsample_session *active;

static bool is_timer(const struct opsample_sampler *sampler)
{
	return sampler->type == OPSAMPLE_TYPE_TIMER;
}

static bool runs_on(const struct opsample_sampler *sampler, unsigned int cpu)
{
	if (!memchr_inv(sampler->cpus, 0, sizeof(sampler->cpus)))
		return true;
	return cpu < OPSAMPLE_CPU_WORDS * 64 && (sampler->cpus[cpu / 64] >> (cpu % 64) & 1);
}

static int check_sampler(const struct opsample_sampler *sampler)
{
	u64 min_period =
		is_timer(sampler) ? OPSAMPLE_LEAST_TIMER_PERIOD : OPSAMPLE_LEAST_COUNTER_PERIOD;
	int cpu;

	if (sampler->event >= OPSAMPLE_MAX_EVENTS || !sampler->modes ||
	    sampler->modes & ~(OPSAMPLE_SAMPLE_KERNEL | OPSAMPLE_SAMPLE_USER) ||
	    sampler->period < min_period || sampler->period > S64_MAX / 4)
		return -EINVAL;
	if (is_timer(sampler))
		return 0;
	if (sampler->type == PERF_TYPE_SOFTWARE || sampler->type == PERF_TYPE_TRACEPOINT ||
	    sampler->type == PERF_TYPE_BREAKPOINT)
		return -EOPNOTSUPP;
	for_each_online_cpu(cpu) {
		if (runs_on(sampler, cpu))
			return opsample_counter_check(sampler, cpu);
	}
	return 0;
}

int opsample_configure(struct opsample_session *session)
{
	const struct opsample_config *config = &session->config;
	unsigned int i, timers = 0;
	int error;

	if (config->version != OPSAMPLE_ABI_VERSION)
		return -EPROTO;
	if (config->flags & ~(OPSAMPLE_INCLUDE_IDLE | OPSAMPLE_DESCRIBE_TASKS) ||
	    !is_power_of_2(config->ring_size) || config->ring_size < OPSAMPLE_LEAST_RING_SIZE ||
	    config->ring_size > OPSAMPLE_MOST_RING_SIZE || !config->wake_at ||
	    config->wake_at > config->ring_size || config->stack_depth > OPSAMPLE_MAX_DEPTH ||
	    !config->sampler_count || config->sampler_count > OPSAMPLE_MAX_SAMPLERS)
		return -EINVAL;
	for (i = 0; i < config->sampler_count; i++) {
		error = check_sampler(&config->samplers[i]);
		if (error)
			return error;
		timers += is_timer(&config->samplers[i]);
	}
	if (timers > 1)
		return -EINVAL;
	session->parks_timers = timers && !(config->flags & OPSAMPLE_INCLUDE_IDLE);
	session->configured = true;
	return 0;
}

static struct opsample_cpu *create_cpu(struct opsample_session *session, unsigned int number)
{
	struct opsample_cpu *cpu = kzalloc_node(sizeof(*cpu), GFP_KERNEL, cpu_to_node(number));

	if (!cpu ||
	    opsample_ring_init(&cpu->ring, session->config.ring_size, session->config.wake_at)) {
		kfree(cpu);
		return NULL;
	}
	cpu->session = session;
	opsample_timer_init(cpu);
	opsample_counters_init(cpu);
	init_irq_work(&cpu->waking, opsample_wake_readers);
	/* Pairs with the load in opsample_cpu_of(). */
	smp_store_release(&session->cpus[number], cpu);
	atomic_inc(&session->rings);
	return cpu;
}

/* This hotplug callback always returns 0: an error would keep the CPU from coming online. */
static int start_on_cpu(unsigned int number)
{
	struct opsample_cpu *cpu = active->cpus[number] ?: create_cpu(active, number);
	unsigned int i;

	for (i = 0; i < active->config.sampler_count; i++) {
		const struct opsample_sampler *sampler = &active->config.samplers[i];

		if (!runs_on(sampler, number))
			continue;
		if (cpu && is_timer(sampler))
			opsample_timer_start(cpu, sampler);
		else if (!cpu || opsample_counter_start(cpu, number, i))
			atomic_inc(&active->failed_samplers);
	}
	return 0;
}

static int stop_on_cpu(unsigned int number)
{
	struct opsample_cpu *cpu = active->cpus[number];

	if (cpu) {
		opsample_timer_stop(cpu);
		opsample_counters_stop(cpu);
		irq_work_sync(&cpu->waking);
	}
	return 0;
}

int opsample_start(struct opsample_session *session)
{
	int result = 0;

	if (!session->configured)
		return -EINVAL;
	if (session->hotplug_state)
		return 0;
	if (session->parks_timers)
		result = opsample_timers_watch_idle(session);
	if (result)
		return result;
	active = session;
	result = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "opsample:online", start_on_cpu,
				   stop_on_cpu);
	if (result < 0 && session->parks_timers)
		opsample_timers_unwatch_idle(session);
	session->hotplug_state = max(result, 0);
	return min(result, 0);
}

void opsample_stop(struct opsample_session *session)
{
	if (!session->hotplug_state)
		return;
	cpuhp_remove_state(session->hotplug_state);
	session->hotplug_state = 0;
	if (session->parks_timers)
		opsample_timers_unwatch_idle(session);
}

void opsample_get_times(struct opsample_session *session, struct opsample_times *times)
{
	int number;

	cpus_read_lock();
	*times = session->past_times;
	for_each_possible_cpu(number) {
		if (session->cpus[number])
			opsample_counters_add_times(session->cpus[number], times);
	}
	cpus_read_unlock();
}

void opsample_free_cpus(struct opsample_session *session)
{
	int number;

	for_each_possible_cpu(number) {
		if (session->cpus[number])
			opsample_ring_free(&session->cpus[number]->ring);
		kfree(session->cpus[number]);
	}
}
