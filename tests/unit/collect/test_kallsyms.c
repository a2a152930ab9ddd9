// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/kernel/kallsyms.h"
#include "libimage/symbols/names.h"
#include "tests/unit/scratch.h"

#define TEXT UINT64_C(0xffffffff9abcd000)

enum { SIZE = 0x10 };

/* Each is SIZE bytes long. */
static const struct {
	const char *name;
	bool idle;
} FUNCTIONS[] = {
	{ "do_idle", true },
	{ "idl", false },
	{ "ididle_cpu", true },
	{ "dle_hal", false },
	{ "pv_native_safe_halt", true },
	{ "schedule", false },
	{ "___schedule", true },
	{ "irq_enabl", false },
	{ "finish_task_switch.isra.0", true },
	{ "wait", false },
	{ "mwait", true },
	{ "tick_nohz_stop_tick", true },
	{ "\xe9idl", false },
};

static void read_made_up(struct op_kallsyms *reading)
{
	FILE *file = fopen("kallsyms", "w");
	unsigned long long address = TEXT;

	assert_non_null(file);
	fprintf(file, "0000000000000000 A fixed_percpu_data\n%llx T _stext\n", address);
	for (size_t i = 0; i < OP_COUNT_OF(FUNCTIONS); i++, address += SIZE) {
		fprintf(file, "%llx t __ia32_alias\n%llx T %s\n%llx t __pfx_next\n", address,
			address, FUNCTIONS[i].name, address + SIZE / 2);
	}
	fprintf(file, "%llx T _etext\nffffffffc0000000 t idle\t[unwanted]\n", address);
	fclose(file);
	reading->kernel.symbols.names = op_packed_symbols_create();
	assert_int_equal(op_kallsyms_read(reading, "kallsyms", NULL), 0);
}

TEST(each_function_has_its_best_name_and_its_padding)
{
	enum { COUNT = OP_COUNT_OF(FUNCTIONS) };
	struct op_kallsyms reading = { 0 };
	struct op_name_list list = { 0 };
	uint64_t keys[COUNT];

	read_made_up(&reading);
	assert_int_equal(reading.kernel.where.start, TEXT);
	assert_int_equal(reading.kernel.where.end, TEXT + (uint64_t)COUNT * SIZE);
	for (size_t i = 0; i < COUNT; i++)
		keys[i] = i * SIZE + SIZE - 1;
	assert_true(op_packed_symbols_finish(reading.kernel.symbols.names, COUNT * SIZE));
	assert_int_equal(
		op_packed_symbols_name_keys(reading.kernel.symbols.names, keys, COUNT, NULL, &list),
		0);
	assert_int_equal(list.names.len, COUNT);
	for (size_t i = 0; i < COUNT; i++)
		assert_string_equal(list.names.items[i].name, FUNCTIONS[i].name);
	op_name_list_deinit(&list);
	op_kallsyms_deinit(&reading);
}

TEST(the_idle_loop_is_known_by_whole_words_in_its_names)
{
	struct op_kallsyms reading = { 0 };
	size_t found = 0;

	read_made_up(&reading);
	for (size_t i = 0; i < OP_COUNT_OF(FUNCTIONS); i++) {
		if (!FUNCTIONS[i].idle)
			continue;
		assert_true(found < reading.kernel.symbols.idle_code.len);
		assert_int_equal(reading.kernel.symbols.idle_code.items[found].start,
				 TEXT + i * SIZE);
		assert_int_equal(reading.kernel.symbols.idle_code.items[found++].end,
				 TEXT + (i + 1) * SIZE);
	}
	assert_int_equal(found, reading.kernel.symbols.idle_code.len);
	op_kallsyms_deinit(&reading);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_function_has_its_best_name_and_its_padding),
		cmocka_unit_test(the_idle_loop_is_known_by_whole_words_in_its_names),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
