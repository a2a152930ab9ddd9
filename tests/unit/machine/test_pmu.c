// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/perf_event.h>
#include <string.h>

#include "libmachine/pmu.h"
#include "libutil/file.h"
#include "tests/unit/scratch.h"

static void put(const char *pmu, const char *name, const char *line)
{
	struct op_error err;
	char path[256];

	assert_ok(op_make_directories(pmu, 0755, &err));
	snprintf(path, sizeof(path), "%s/%s", pmu, name);
	FILE *file = fopen(path, "w");

	assert_non_null(file);
	fprintf(file, "%s\n", line);
	fclose(file);
}

static void add_pmu(const char *pmu, const char *type, const char *cpus)
{
	put(pmu, "type", type);
	if (cpus)
		put(pmu, "cpus", cpus);
}

static struct op_event_spec instructions_on(const struct op_pmus *pmus)
{
	struct op_event_spec event = { .type = PERF_TYPE_HARDWARE,
				       .config = PERF_COUNT_HW_INSTRUCTIONS };

	op_pmus_add_generic(pmus, &event);
	return event;
}

static struct op_event_spec encoded(const struct op_pmus *pmus, const char *table, uint32_t type,
				    uint64_t config)
{
	const struct op_event_variant encoding = { .type = type, .config = { config } };
	struct op_event_spec event = { 0 };

	op_pmus_add_encoding(pmus, table, &encoding, &event);
	return event;
}

TEST(one_kind_of_core_needs_no_list_of_cpus)
{
	struct op_pmus pmus;

	add_pmu("plain/software", "1", NULL);
	add_pmu("plain/uncore_imc", "12", NULL);
	put("plain/uncore_imc", "cpumask", "0");
	op_pmus_find("plain", &pmus);
	assert_int_equal(pmus.len, 0);
	add_pmu("plain/cpu", "4", NULL);
	op_pmus_find("plain", &pmus);
	assert_int_equal(pmus.len, 1);
	assert_int_equal(instructions_on(&pmus).variant_count, 0);
	const struct op_event_spec event = encoded(&pmus, "skl", PERF_TYPE_RAW, 0x3f24);

	assert_int_equal(op_event_variant_on(&event, 2000)->config[0], 0x3f24);
}

TEST(each_intel_pmu_is_named_on_its_own_cpus)
{
	struct op_pmus pmus;

	add_pmu("intel/cpu_core", "4", "0-15");
	add_pmu("intel/cpu_atom", "10", "16-23,70");
	add_pmu("intel/cpu_lowpower", "11", "");
	op_pmus_find("intel", &pmus);
	struct op_event_spec event = instructions_on(&pmus);

	assert_int_equal(event.variant_count, 3);
	assert_int_equal(op_event_variant_on(&event, 15)->config[0], 0x400000001);
	assert_int_equal(op_event_variant_on(&event, 16)->config[0], 0xa00000001);
	assert_int_equal(op_event_variant_on(&event, 70)->type, PERF_TYPE_HARDWARE);
	assert_null(op_event_variant_on(&event, 24));

	event = encoded(&pmus, "adl_grt", 10, 0x2e);
	assert_null(op_event_variant_on(&event, 0));
	assert_int_equal(op_event_variant_on(&event, 23)->type, 10);
}

TEST(arm_shares_only_the_architectures_events)
{
	struct op_pmus pmus;

	add_pmu("arm/armv8_cortex_a53", "8", "0-3");
	add_pmu("arm/armv8_cortex_a72", "9", "4-5");
	op_pmus_find("arm", &pmus);
	struct op_event_spec event = instructions_on(&pmus);

	assert_int_equal(op_event_variant_on(&event, 5)->config[0], PERF_COUNT_HW_INSTRUCTIONS);
	event = encoded(&pmus, "arm_ac53", PERF_TYPE_RAW, 0x11);
	assert_int_equal(op_event_variant_on(&event, 0)->type, 8);
	assert_int_equal(op_event_variant_on(&event, 4)->type, 9);
	event = encoded(&pmus, "arm_ac53", PERF_TYPE_RAW, 0xc2);
	assert_int_equal(op_event_variant_on(&event, 0)->type, 8);
	assert_null(op_event_variant_on(&event, 4));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_kind_of_core_needs_no_list_of_cpus),
		cmocka_unit_test(each_intel_pmu_is_named_on_its_own_cpus),
		cmocka_unit_test(arm_shares_only_the_architectures_events),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
