// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/recorder/pace.h"
#include "libutil/clock.h"
#include "tests/unit/unit.h"

#define START (100 * OP_NS_PER_SECOND)

/* Play @seconds of a machine with these @rates a second. Returns the last wait in ms. */
static int64_t play(struct op_pace *pace, int64_t seconds, struct op_activity rates)
{
	const int64_t end = pace->last_round + seconds * OP_NS_PER_SECOND;
	uint64_t ms = 1;

	for (int64_t now = pace->last_round + OP_NS_PER_MS; now < end;
	     now += (int64_t)ms * OP_NS_PER_MS) {
		const struct op_activity done = { rates.changes * ms / 1000,
						  rates.stored_samples * ms / 1000,
						  rates.files_sought * ms / 1000,
						  rates.files_opened * ms / 1000,
						  rates.urgent_samples * ms / 1000 };

		op_pace_note(pace, now, (struct op_activity){ 0 }, done);
		ms = (uint64_t)(op_pace_wait(pace, now) / OP_NS_PER_MS);
	}
	return (int64_t)ms;
}

static int64_t wait_after(int64_t seconds, struct op_activity rates)
{
	return play(&(struct op_pace){ .last_round = START }, seconds, rates);
}

TEST(an_idle_machine_wakes_it_less_than_once_in_five_seconds)
{
	assert_true(wait_after(60, (struct op_activity){ .stored_samples = 20 }) > 5000);
}

TEST(samples_are_read_less_often_as_their_processes_age)
{
	const struct op_activity busy = { .stored_samples = 1000 };
	struct op_pace pace = { .last_round = START, .last_change = START };

	assert_int_equal(op_pace_wait(&pace, START), 100 * OP_NS_PER_MS);
	assert_in_range(play(&pace, 1, busy), 200, 250);
	assert_int_equal(play(&pace, 5, busy), 500);
	pace.ages_unknown = true;
	assert_int_equal(play(&pace, 5, busy), 100);
}

TEST(a_busy_jvm_is_read_often_and_an_idle_one_is_not)
{
	struct op_pace pace = { .last_round = START, .last_change = START };
	struct op_activity rates = { .stored_samples = 1000, .urgent_samples = 200 };

	assert_int_equal(play(&pace, 5, rates), 25);
	rates.urgent_samples = 10;
	assert_int_equal(play(&pace, 5, rates), 500);
}

TEST(changes_wait_longest_while_the_same_programs_keep_starting)
{
	assert_int_equal(wait_after(1, (struct op_activity){ .changes = 1000 }), 25);
	assert_int_equal(wait_after(5, (struct op_activity){ .changes = 1000 }), 75);
	assert_int_equal(wait_after(5, (struct op_activity){ .changes = 20000 }), 25);
	assert_int_equal(
		wait_after(5, (struct op_activity){ .changes = 1000, .files_sought = 100 }), 25);
}

/* Start a known program twice a second, for @seconds. Returns how long the last was ignored. */
static int64_t deafness_after_bursts(struct op_pace *pace, int seconds)
{
	for (int burst = 0; burst < 2 * seconds; burst++)
		op_pace_note(pace, pace->last_round + OP_NS_PER_SECOND / 2,
			     (struct op_activity){ 0 }, (struct op_activity){ .changes = 10 });
	return (pace->deaf_until - pace->last_round) / OP_NS_PER_MS;
}

TEST(a_patient_recorder_lets_known_programs_wait_even_between_pauses)
{
	struct op_pace patient = { .is_patient = true, .last_round = START };
	struct op_pace other = { .last_round = START };

	assert_int_equal(deafness_after_bursts(&other, 5), 25);
	assert_int_equal(deafness_after_bursts(&patient, 1), 25);
	assert_int_equal(deafness_after_bursts(&patient, 4), 200);
	patient.last_round += 10 * OP_NS_PER_SECOND;
	assert_int_equal(deafness_after_bursts(&patient, 1), 25);
}

TEST(a_new_file_ends_that_at_once)
{
	struct op_pace pace = { .last_round = START };

	play(&pace, 5, (struct op_activity){ .changes = 1000 });
	const int64_t now = pace.deaf_until;

	op_pace_note(&pace, now, (struct op_activity){ 0 }, (struct op_activity){ 5, 0, 1, 1, 0 });
	assert_int_equal(op_pace_wait(&pace, now), 2 * OP_NS_PER_MS);
	assert_int_equal(play(&pace, 1, (struct op_activity){ .changes = 1000 }), 25);
}

TEST(a_new_programs_first_stacks_are_read_soon)
{
	const struct op_pace pace = { .copies_stacks = true,
				      .last_change = START,
				      .last_opened_file = START };

	assert_int_equal(op_pace_wait(&pace, START + 8 * OP_NS_PER_MS), 8 * OP_NS_PER_MS);
	assert_int_equal(op_pace_wait(&pace, START + 150 * OP_NS_PER_MS), 100 * OP_NS_PER_MS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_idle_machine_wakes_it_less_than_once_in_five_seconds),
		cmocka_unit_test(samples_are_read_less_often_as_their_processes_age),
		cmocka_unit_test(a_busy_jvm_is_read_often_and_an_idle_one_is_not),
		cmocka_unit_test(changes_wait_longest_while_the_same_programs_keep_starting),
		cmocka_unit_test(a_patient_recorder_lets_known_programs_wait_even_between_pauses),
		cmocka_unit_test(a_new_file_ends_that_at_once),
		cmocka_unit_test(a_new_programs_first_stacks_are_read_soon),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
