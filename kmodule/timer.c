// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The sampling timer; opsample.h declares the functions. The timer is parked while its CPU is idle,
 * so that the CPU can sleep. It resumes with the time that it had left, since a fresh period would
 * miss work that comes in short bursts.
 */
#include <linux/random.h>
#include <linux/sched.h>
#include <linux/tracepoint.h>
#include <linux/version.h>

#include <asm/irq_regs.h>

#include "opsample.h"

#define TIMER_MODE HRTIMER_MODE_REL_PINNED_HARD

/*
 * Vary the period at random by up to an eighth either way, so that no periodic load can stay in
 * step with the timer.
 */
static ktime_t next_period(struct opsample_timer *timer)
{
	u64 period = timer->sampler->period;

	timer->random = timer->random * 1664525 + 1013904223;
	return period - period / 8 + mul_u64_u32_shr(period / 4, timer->random, 32);
}

static enum hrtimer_restart on_expiry(struct hrtimer *hrtimer)
{
	struct opsample_cpu *cpu = container_of(hrtimer, struct opsample_cpu, timer.hrtimer);
	struct opsample_timer *timer = &cpu->timer;
	struct pt_regs *regs = get_irq_regs();

	if (!timer->sampler)
		return HRTIMER_NORESTART;
	if (regs && opsample_capture(cpu->session, timer->sampler, regs, &cpu->capture))
		opsample_record(cpu, &cpu->capture);
	hrtimer_forward_now(hrtimer, next_period(timer));
	return HRTIMER_RESTART;
}

/*
 * Park the timer when the CPU goes idle, and resume it afterwards. Interrupts are off here, so the
 * timer's handler cannot be running.
 */
static void on_switch(void *session, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	struct opsample_cpu *cpu = opsample_cpu_of(session, smp_processor_id());
	struct opsample_timer *timer;

	if (!cpu || !cpu->timer.sampler)
		return;
	timer = &cpu->timer;
	if (is_idle_task(next) && !timer->parked) {
		timer->remaining = hrtimer_get_remaining(&timer->hrtimer);
		hrtimer_try_to_cancel(&timer->hrtimer);
		timer->parked = true;
	} else if (!is_idle_task(next) && timer->parked) {
		hrtimer_start(&timer->hrtimer, max_t(ktime_t, timer->remaining, 0), TIMER_MODE);
		timer->parked = false;
	}
}

static void find_sched_switch(struct tracepoint *tracepoint, void *found)
{
	if (!strcmp(tracepoint->name, "sched_switch"))
		*(struct tracepoint **)found = tracepoint;
}

/* Find the sched_switch tracepoint by name, because its symbol is not exported to modules. */
static struct tracepoint *sched_switch(void)
{
	struct tracepoint *found = NULL;

	for_each_kernel_tracepoint(find_sched_switch, &found);
	return found;
}

int opsample_timers_watch_idle(struct opsample_session *session)
{
	struct tracepoint *tracepoint = sched_switch();

	return tracepoint ? tracepoint_probe_register(tracepoint, on_switch, session) : -EOPNOTSUPP;
}

void opsample_timers_unwatch_idle(struct opsample_session *session)
{
	tracepoint_probe_unregister(sched_switch(), on_switch, session);
	tracepoint_synchronize_unregister();
}

void opsample_timer_init(struct opsample_cpu *cpu)
{
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 13, 0)
	hrtimer_setup(&cpu->timer.hrtimer, on_expiry, CLOCK_MONOTONIC, TIMER_MODE);
#else
	hrtimer_init(&cpu->timer.hrtimer, CLOCK_MONOTONIC, TIMER_MODE);
	cpu->timer.hrtimer.function = on_expiry;
#endif
	cpu->timer.random = get_random_u32();
}

/* This and opsample_timer_stop() run on the timer's own CPU. */
void opsample_timer_start(struct opsample_cpu *cpu, const struct opsample_sampler *sampler)
{
	unsigned long flags;

	local_irq_save(flags);
	cpu->timer.sampler = sampler;
	cpu->timer.parked = false;
	hrtimer_start(&cpu->timer.hrtimer, next_period(&cpu->timer), TIMER_MODE);
	local_irq_restore(flags);
}

void opsample_timer_stop(struct opsample_cpu *cpu)
{
	WRITE_ONCE(cpu->timer.sampler, NULL);
	hrtimer_cancel(&cpu->timer.hrtimer);
}
