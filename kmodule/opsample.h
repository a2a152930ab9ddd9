/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The driver's private structures, and the functions that its files call in each other. */
#ifndef OPSAMPLE_H
#define OPSAMPLE_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/spinlock.h>
#include <linux/wait.h>

#include "opsample_abi.h"

#ifdef CONFIG_PREEMPT_RT
#error "opsample takes mmap_lock in hard interrupts, which PREEMPT_RT forbids"
#endif

struct opsample_session;
struct opsample_pins;

/* One CPU's ring. User space can write what `header` and `data` point to, but no field here. */
struct opsample_ring {
	struct opsample_ring_header *header;
	u8 *data;
	u32 size, wake_at, head;
	u32 lost[OPSAMPLE_MAX_EVENTS];
};

/* The part of a sample that must be taken at once. Taking it needs no lock, so an NMI can. */
struct opsample_capture {
	const struct task_struct *task; /* compared with `current`, never dereferenced */
	u64 time;
	u32 pid, tid, flags;
	struct opsample_task description; /* only with OPSAMPLE_DESCRIBE_TASKS */
	u8 event;
	bool user;
	unsigned int depth;
	unsigned long frames[OPSAMPLE_MAX_DEPTH]; /* the kernel stack, or just the user pc */
};

struct opsample_timer {
	struct hrtimer hrtimer;
	const struct opsample_sampler *sampler; /* NULL unless the timer is running or parked */
	bool parked;
	ktime_t remaining; /* the rest of the period, while the timer is parked */
	u32 random;
};

/*
 * The number of captures that can wait for deferred work. Several counters can overflow before the
 * first one's work has run.
 */
#define OPSAMPLE_STAGED 8

struct opsample_counter {
	struct opsample_cpu *cpu;
	const struct opsample_sampler *sampler;
	struct perf_event *event;
};

struct opsample_counters {
	struct opsample_counter each[OPSAMPLE_MAX_SAMPLERS];
	struct irq_work work;
	unsigned int produced, consumed;
	atomic_t missed[OPSAMPLE_MAX_EVENTS];
	struct opsample_capture staged[OPSAMPLE_STAGED];
};

/* One CPU's state. The sampling code uses it only on that CPU, with interrupts off. */
struct opsample_cpu {
	struct opsample_session *session;
	struct opsample_ring ring;
	struct opsample_timer timer;
	struct opsample_counters counters;
	struct irq_work waking;
	atomic_t pending_events; /* the poll events to wake readers for */
	/* These buffers are here because they are too large for an interrupt's stack. */
	struct opsample_capture capture;
	u64 frames[OPSAMPLE_MAX_DEPTH];
	struct opsample_area areas[OPSAMPLE_MAX_AREAS];
};

/* One opening of the device. */
struct opsample_session {
	struct mutex lock; /* orders the ioctls */
	struct opsample_config config;
	bool configured;
	int hotplug_state; /* 0 unless sampling */
	bool parks_timers;
	struct opsample_pins *pins;
	wait_queue_head_t readers;
	struct opsample_times past_times; /* the times of counters that have been released */
	atomic_t rings, failed_samplers;
	struct opsample_cpu *cpus[]; /* each is set once, when its CPU first samples */
};

static inline struct opsample_cpu *opsample_cpu_of(struct opsample_session *session, int cpu)
{
	/* Pairs with the store in sampling.c, after the CPU's state is ready. */
	return smp_load_acquire(&session->cpus[cpu]);
}

/* ring.c */
int opsample_ring_init(struct opsample_ring *ring, u32 size, u32 wake_at);
void opsample_ring_free(struct opsample_ring *ring);
void *opsample_ring_reserve(struct opsample_ring *ring, u32 len);
void opsample_ring_commit(struct opsample_ring *ring, u32 len);
void opsample_ring_lose(struct opsample_ring *ring, unsigned int event, u32 count);
bool opsample_ring_wants_reader(const struct opsample_ring *ring);

/* pins.c */
struct opsample_pins *opsample_pins_create(void);
void opsample_pins_destroy(struct opsample_pins *pins);
u32 opsample_pin(struct opsample_pins *pins, struct file *file, bool *added);
u32 opsample_pins_waiting(struct opsample_pins *pins);
int opsample_pins_take(struct opsample_pins *pins, struct opsample_file __user *result);
void opsample_pins_release(struct opsample_pins *pins);

/* record.c */
bool opsample_capture(const struct opsample_session *session,
		      const struct opsample_sampler *sampler, struct pt_regs *regs,
		      struct opsample_capture *capture);
void opsample_record(struct opsample_cpu *cpu, const struct opsample_capture *capture);
void opsample_wake_readers(struct irq_work *work);

/* timer.c */
int opsample_timers_watch_idle(struct opsample_session *session);
void opsample_timers_unwatch_idle(struct opsample_session *session);
void opsample_timer_init(struct opsample_cpu *cpu);
void opsample_timer_start(struct opsample_cpu *cpu, const struct opsample_sampler *sampler);
void opsample_timer_stop(struct opsample_cpu *cpu);

/* counter.c */
int opsample_counter_check(const struct opsample_sampler *sampler, int cpu);
void opsample_counters_init(struct opsample_cpu *cpu);
int opsample_counter_start(struct opsample_cpu *cpu, int number, unsigned int index);
void opsample_counters_stop(struct opsample_cpu *cpu);
void opsample_counters_add_times(struct opsample_cpu *cpu, struct opsample_times *times);

/* sampling.c; the caller holds the session's lock, or its last reference */
int opsample_configure(struct opsample_session *session);
int opsample_start(struct opsample_session *session);
void opsample_stop(struct opsample_session *session);
void opsample_get_times(struct opsample_session *session, struct opsample_times *times);
void opsample_free_cpus(struct opsample_session *session);

#endif
