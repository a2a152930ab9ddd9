// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/recorder/pace.h"

#include "libutil/clock.h"
#include "libutil/macros.h"

#define IDLE_INTERVAL (6 * OP_NS_PER_SECOND)
/*
 * How long to sleep while samples arrive. Unexplained addresses are looked up in /proc, which works
 * only while their process lives. So the sleep is short just after processes have changed, and
 * grows from there, since a process that has run for long is unlikely to end just now.
 */
#define YOUNG_INTERVAL (100 * OP_NS_PER_MS)
#define OLD_INTERVAL (500 * OP_NS_PER_MS)
#define YOUNG_TIME (200 * OP_NS_PER_MS)

/*
 * How long changes are ignored after one arrives. A newly mapped file must be opened before it is
 * deleted, so the wait is short just after a new file was seen. But a build makes thousands of
 * changes a second, so the wait grows while only known programs are started. It grows furthest if
 * nothing is read from the processes themselves.
 */
#define EAGER_INTERVAL (2 * OP_NS_PER_MS)
#define EAGER_TIME (250 * OP_NS_PER_MS)
#define CHANGE_INTERVAL (25 * OP_NS_PER_MS)
#define STEADY_INTERVAL (75 * OP_NS_PER_MS)
#define PATIENT_INTERVAL (200 * OP_NS_PER_MS)
#define STEADY_TIME (2 * OP_NS_PER_SECOND)

/* A JVM that ends takes with it the names of the samples that have not been read yet. */
#define URGENT_INTERVAL (25 * OP_NS_PER_MS)
#define URGENT_TIME (100 * OP_NS_PER_MS)

/* These limits are rates per second. */
enum {
	MAX_IDLE_SAMPLES = 50,
	MAX_STEADY_CHANGES = 4000, /* many more could overflow the ring between two rounds */
};

static bool exceeds(uint64_t count, int64_t span, int64_t rate)
{
	return (int64_t)count * (OP_NS_PER_SECOND / rate) > span;
}

static int64_t change_interval(const struct op_pace *pace, int64_t now)
{
	if (now < pace->last_opened_file + EAGER_TIME)
		return EAGER_INTERVAL;
	if (now < pace->steady_since + STEADY_TIME)
		return CHANGE_INTERVAL;
	return pace->is_patient ? PATIENT_INTERVAL : STEADY_INTERVAL;
}

void op_pace_note(struct op_pace *pace, int64_t now, struct op_activity before,
		  struct op_activity after)
{
	const int64_t span = now - pace->last_round;
	const uint64_t changes = after.changes - before.changes;

	pace->last_round = now;
	pace->has_samples =
		exceeds(after.stored_samples - before.stored_samples, span, MAX_IDLE_SAMPLES);
	if (exceeds(after.urgent_samples - before.urgent_samples, span, MAX_IDLE_SAMPLES))
		pace->urgent_until = now + URGENT_TIME;
	if (after.files_opened != before.files_opened)
		pace->last_opened_file = now;
	if (!changes)
		return;
	const int64_t longest_pause = pace->is_patient ? STEADY_TIME : YOUNG_TIME;

	if (after.files_sought != before.files_sought || now > pace->last_change + longest_pause ||
	    exceeds(changes, OP_MAX(span, CHANGE_INTERVAL), MAX_STEADY_CHANGES))
		pace->steady_since = now;
	pace->last_change = now;
	pace->deaf_until = now + change_interval(pace, now);
}

static int64_t usual_wait(const struct op_pace *pace, int64_t now)
{
	const int64_t age = now - pace->last_change;

	if (!op_pace_hears_changes(pace, now))
		return pace->deaf_until - now;
	/* Stacks stay cut at an untouched page until a round fills it, so a new program's come
	 * soon. */
	if (pace->copies_stacks && now - pace->last_opened_file < YOUNG_INTERVAL)
		return OP_MAX(now - pace->last_opened_file, EAGER_INTERVAL);
	if (age >= YOUNG_TIME && !pace->has_samples)
		return IDLE_INTERVAL;
	if (pace->ages_unknown)
		return YOUNG_INTERVAL;
	const int64_t least = OP_MAX(change_interval(pace, pace->last_change), YOUNG_INTERVAL);

	return OP_MIN(OP_MAX(age / 4, least), OLD_INTERVAL);
}

int64_t op_pace_wait(const struct op_pace *pace, int64_t now)
{
	const int64_t wait = usual_wait(pace, now);

	return now < pace->urgent_until ? OP_MIN(wait, URGENT_INTERVAL) : wait;
}
