// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "libmachine/event_table.h"
#include "tests/unit/unit.h"

TEST(every_field_but_the_name_is_optional)
{
	struct op_event_spec event;
	struct op_error err;

	assert_ok(op_event_parse("timer", &err, &event));
	assert_string_equal(event.name, "TIMER");
	assert_true(event.kernel && event.user);
	assert_int_equal(op_event_spec_period(&event, 499), 2004008);

	assert_ok(op_event_parse("Page_Faults:50:0:0", &err, &event));
	assert_true(!event.kernel && event.user);
	assert_int_equal(op_event_spec_period(&event, 499), 50);
}

TEST(each_mistake_has_its_own_message)
{
	static const char *const cases[][2] = {
		{ "TIMMER", "no event called \"TIMMER\"" },
		{ "TIMER:fast", "COUNT cannot be \"fast\"" },
		{ "TIMER:9999", "COUNT cannot be \"9999\"" },
		{ "TIMER:10000:4", "MASK cannot be \"4\"" },
		{ "TIMER:10000:0:2", "KERNEL cannot be \"2\"" },
		{ "TIMER:10000:0:0:0", "would sample nothing" },
		{ "TIMER:10000:0:1:1:1", "too many fields" },
		{ "timer:fast", "COUNT cannot be \"fast\"" },
		{ "cycles:pp", "COUNT cannot be \"pp\"" },
		{ "page-faults:u", "no event called \"page-faults\"" },
		{ "CYLCES:100_000", "no event called \"CYLCES\"" },
		{ "read", "no event called \"read\"" },
		{ "r10000000000000000", "no event called" },
		{ "r11:499", "COUNT cannot be \"499\"" },
		{ "r11:500:1", "MASK cannot be \"1\"" },
		{ "MIGRATIONS:1:0:0", "KERNEL cannot be \"0\"" },
		{ "sched:../sched_switch", "no event called \"sched\"" },
		{ "sched:one,two", "no event called \"sched\"" },
		{ "sched:sched_switch:0", "COUNT cannot be \"0\"" },
		{ "sched:sched_switch:1:1", "MASK cannot be \"1\"" },
		{ "sched:sched_switch:1:0:0:1", "KERNEL cannot be \"0\"" },
		{ "sched:sched_switch:1:0:1:0", "USER cannot be \"0\"" },
		{ "sched:sched_switch:1:0:1:1:1", "too many fields" },
	};
	struct op_event_spec event;
	struct op_error err;

	for (size_t i = 0; i < OP_COUNT_OF(cases); i++) {
		assert_int_equal(op_event_parse(cases[i][0], &err, &event), -EINVAL);
		assert_non_null(strstr(err.message, cases[i][1]));
		assert_true(err.hint[0]);
	}
}

TEST(a_tracepoints_fields_follow_its_second_word)
{
	static const struct {
		const char *text, *name;
		uint64_t period;
	} cases[] = {
		{ "sched:sched_switch", "sched:sched_switch", 1 },
		{ "sched:sched_switch:7:0:1:1", "sched:sched_switch", 7 },
		{ "timer:hrtimer_start:3", "timer:hrtimer_start", 3 },
		{ "9p:9p_client_req", "9p:9p_client_req", 1 },
		{ "xhci-hcd:xhci_urb_enqueue:", "xhci-hcd:xhci_urb_enqueue", 1 },
	};
	struct op_event_spec event;
	struct op_error err;

	for (size_t i = 0; i < OP_COUNT_OF(cases); i++) {
		assert_ok(op_event_parse(cases[i].text, &err, &event));
		assert_true(op_event_is_tracepoint(&event));
		assert_string_equal(event.name, cases[i].name);
		assert_int_equal(op_event_spec_period(&event, 499), cases[i].period);
	}
	assert_ok(op_event_parse("timer:0x10000", &err, &event));
	assert_true(op_event_is_timer(&event));
	assert_ok(op_event_parse_without_count("sched:sched_switch:0:1:1", &err, &event));
	assert_int_equal(event.count, 0);
}

TEST(a_raw_code_is_in_hex)
{
	struct op_event_spec event;
	struct op_error err;

	assert_ok(op_event_parse("r01A8:5000:0:0:1", &err, &event));
	assert_string_equal(event.name, "r01a8");
	assert_true(op_event_is_hardware(&event) && !event.kernel);
	assert_int_equal(event.config, 0x1a8);
	assert_ok(op_event_parse("rcb", &err, &event));
	assert_int_equal(event.config, 0xcb);
}

/* The encodings are those of Intel's manual. */
TEST(a_models_own_names_are_encoded)
{
	static const struct {
		const char *text, *name;
		uint64_t mask, config;
	} cases[] = {
		{ "l2_rqsts:5000:miss", "L2_RQSTS", 0x3f, 0x3f24 },
		{ "L2_RQSTS.MISS", "L2_RQSTS", 0x3f, 0x3f24 },
		{ "L2_RQSTS::0x3f", "L2_RQSTS", 0x3f, 0x3f24 },
		{ "L2_RQSTS:5000:0:1:1", "L2_RQSTS", 0xff, 0xff24 },
		{ "BR_INST_RETIRED::0", "BR_INST_RETIRED", 0, 0xc4 },
		{ "UOPS_ISSUED::any", "UOPS_ISSUED", 1, 0x10e },
		{ "UOPS_ISSUED::stall_cycles", "UOPS_ISSUED.STALL_CYCLES", 0x18001, 0x180010e },
		{ "UOPS_ISSUED::0x18001", "UOPS_ISSUED.STALL_CYCLES", 0x18001, 0x180010e },
		{ "CPU_CLK_UNHALTED::ref_xclk", "CPU_CLK_UNHALTED", 1, 0x13c },
	};
	OP_AUTO(op_event_table_close_at) struct op_event_table *table = NULL;
	struct op_event_spec event;
	struct op_error err;

#if !defined(HAVE_PFM) || !(defined(__x86_64__) || defined(__i386__))
	skip_because("Skylake's events need an x86 build with libpfm4-dev");
#endif
	setenv("LIBPFM_FORCE_PMU", "skl", 1);
	assert_ok(op_event_table_open(&err, &table));
	op_event_table_close(OP_TAKE(table));
	for (size_t i = 0; i < OP_COUNT_OF(cases); i++) {
		assert_ok(op_event_parse(cases[i].text, &err, &event));
		assert_string_equal(event.name, cases[i].name);
		assert_int_equal(event.unit_mask, cases[i].mask);
		assert_int_equal(event.variants[0].config[0], cases[i].config);
	}
	/* Without a COUNT, a mask's name follows the first colon, as a tracepoint's does. */
	assert_ok(op_event_parse_without_count("l2_rqsts:all_code_rd", &err, &event));
	assert_int_equal(event.variants[0].config[0], 0xe424);
	assert_ok(op_event_parse("OFFCORE_RESPONSE_0::DMND_DATA_RD+DMND_RFO", &err, &event));
	assert_int_equal(event.variants[0].config[1], 0x10003);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_field_but_the_name_is_optional),
		cmocka_unit_test(each_mistake_has_its_own_message),
		cmocka_unit_test(a_tracepoints_fields_follow_its_second_word),
		cmocka_unit_test(a_raw_code_is_in_hex),
		cmocka_unit_test(a_models_own_names_are_encoded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
