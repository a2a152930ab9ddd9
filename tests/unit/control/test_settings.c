// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcontrol/settings/file.h"
#include "libcontrol/settings/plan.h"
#include "tests/unit/unit.h"

#define SETTINGS(name) \
	OP_AUTO(op_settings_deinit) struct op_settings name = { 0 }; \
	assert_ok(op_settings_init(&(name), &err))
#define TEXT(name) OP_AUTO(op_buffer_deinit) struct op_buffer name = { 0 }

static int parse(const char *text, struct op_error *err, struct op_settings *settings)
{
	return op_daemonrc_parse(text, strlen(text), "rc", 0, err, settings);
}

static int set(struct op_settings *settings, const char *option, const char *value,
	       struct op_error *err)
{
	return op_settings_set(settings, op_setting_find(option), option, value, 0, err);
}

static void assert_same(const struct op_settings *a, const struct op_settings *b)
{
	for (size_t i = 0; i < op_setting_count; i++) {
		TEXT(first);
		TEXT(second);

		op_settings_format(a, &op_setting_table[i], &first);
		op_settings_format(b, &op_setting_table[i], &second);
		assert_string_equal(op_buffer_text(&first), op_buffer_text(&second));
	}
}

static void assert_round_trip(const struct op_settings *settings, const void *old, size_t old_len)
{
	struct op_error err;
	SETTINGS(again);
	TEXT(text);

	assert_ok(op_daemonrc_format(settings, NULL, old, old_len, &err, &text));
	assert_ok(op_daemonrc_parse(text.data, text.len, "rc", 0, &err, &again));
	assert_same(settings, &again);
}

static const char oprofiles_own[] =
	"SESSION_DIR=/var/lib/oprofile\n"
	"CHOSEN_EVENTS_0=TIMER:1000000:0:1:1\nNR_CHOSEN=1\n"
	"SEPARATE_LIB=1\nSEPARATE_KERNEL=0\nSEPARATE_THREAD=0\nSEPARATE_CPU=1\n"
	"VMLINUX=none\nIMAGE_FILTER=\nBUF_SIZE=65536\nCPU_BUF_SIZE=0\nCALLGRAPH=8\n"
	"KERNEL_RANGE=ffffffff81000000,ffffffff8150a2b4\nXENIMAGE=none\n";

TEST(a_file_from_oprofile_is_read)
{
	struct op_error err;
	SETTINGS(settings);

	assert_ok(parse(oprofiles_own, &err, &settings));
	assert_int_equal(settings.events.len, 1);
	assert_int_equal(settings.separate, OP_SEPARATE_LIB | OP_SEPARATE_CPU);
	assert_null(settings.vmlinux);
	assert_int_equal(settings.images.len, 0);
	assert_int_equal(settings.stack_depth, 8);
	assert_true(settings.kernel_range.end == UINT64_C(0xffffffff8150a2b4));
	assert_int_equal(settings.frequency, 499);
	assert_int_equal(settings.flush_interval, 30);
}

TEST(events_may_be_a_shell_array)
{
	static const char old[] =
		"CHOSEN_EVENTS[0]=TIMER\nCHOSEN_EVENTS[1]=PAGE_FAULTS\nNR_CHOSEN=2\n";
	struct op_error err;
	SETTINGS(settings);

	assert_ok(parse(old, &err, &settings));
	assert_int_equal(settings.events.len, 2);
	assert_round_trip(&settings, old, strlen(old));
}

TEST(a_typed_file_reads_as_a_clean_one)
{
	static const char *const typed[] = {
		"\xef\xbb\xbfSESSION_DIR=/a b\r\nFREQUENCY=99\r\n",
		"# mine\n\n  session_dir = /a b  # here\n\tFrequency =\t99",
		"export SESSION_DIR=\"/a b\"\rFREQUENCY='99' # slow\r",
		"FREQUENCY=5\nSESSION_DIR='/a b'\nFREQUENCY=099\nVMLINUX= # later\n",
	};
	struct op_error err;
	SETTINGS(clean);

	assert_ok(set(&clean, "session-dir", "/a b", &err));
	assert_ok(set(&clean, "frequency", "99", &err));
	for (size_t i = 0; i < OP_COUNT_OF(typed); i++) {
		SETTINGS(settings);

		assert_ok(parse(typed[i], &err, &settings));
		assert_same(&settings, &clean);
	}
}

TEST(a_bad_line_is_named_by_its_number)
{
	static const char *const bad[] = {
		"FREQUENCY=fast",
		"FREQUENCY=0",
		"FREQENCY=1",
		"just words",
		"VMLINUX=\"/open",
		"VMLINUX='/a' b",
		"SESSION_DIR=relative",
		"SEPARATE_CPU=2",
		"NR_CHOSEN=1",
		"CHOSEN_EVENTS_0=NO_SUCH_EVENT",
		"CHOSEN_EVENTS_8=TIMER",
		"KERNEL_RANGE=2,1",
		"XENIMAGE=/boot/xen",
	};
	struct op_error err;

	for (size_t i = 0; i < OP_COUNT_OF(bad); i++) {
		SETTINGS(settings);
		TEXT(text);

		op_buffer_printf(&text, "# one\r\n\r\n%s\r\nCALLGRAPH=1\r\n", bad[i]);
		assert_true(parse(op_buffer_text(&text), &err, &settings) < 0);
		assert_non_null(op_skip_prefix(err.message, "rc, line 3: "));
		assert_true(err.hint[0]);
	}
}

TEST(rewriting_keeps_what_people_wrote)
{
	static const char old[] =
		"# the lab's board\nfrequency = 99 # slow\n\nCALLGRAPH=4 # deep\n";
	struct op_error err;
	SETTINGS(settings);
	TEXT(text);

	assert_ok(parse(old, &err, &settings));
	assert_ok(set(&settings, "callgraph", "9", &err));
	assert_ok(op_daemonrc_format(&settings, NULL, old, strlen(old), &err, &text));
	assert_non_null(
		op_skip_prefix(op_buffer_text(&text),
			       "# the lab's board\nfrequency = 99 # slow\n\nCALLGRAPH=9 # deep\n"));
}

TEST(any_path_survives_the_file)
{
	static const char awkward[] = "\\\"' #,=x0a\n\r\t\x7f\xff$";
	struct op_error err;
	uint64_t seed = 1;

	for (int round = 0; round < 2000; round++) {
		SETTINGS(settings);
		char path[12] = "/";

		for (size_t i = 1; i < sizeof(path) - 1; i++)
			path[i] = awkward[next_random(&seed) % (sizeof(awkward) - 1)];
		assert_ok(set(&settings, "session-dir", path, &err));
		assert_string_equal(settings.session_dir, path);
		assert_true(op_array_push(&settings.images, "/first") &&
			    op_array_push(&settings.images, path));
		assert_round_trip(&settings, oprofiles_own, strlen(oprofiles_own));
	}
}

TEST(a_mangled_file_is_refused_or_survives_rewriting)
{
	struct op_error err;
	uint64_t seed = 2;
	int accepted = 0;

	for (int round = 0; round < 5000; round++) {
		SETTINGS(settings);
		char text[sizeof(oprofiles_own)];
		size_t len = next_random(&seed) % sizeof(text);

		memcpy(text, oprofiles_own, sizeof(text));
		text[next_random(&seed) % sizeof(text)] = (char)next_random(&seed);
		if (op_daemonrc_parse(text, len, "rc", 0, &err, &settings) == 0) {
			assert_round_trip(&settings, text, len);
			accepted++;
		}
	}
	assert_in_range(accepted, 100, 4900);
}

TEST(the_buffer_settings_size_the_rings)
{
	OP_AUTO(op_plan_deinit) struct op_plan plan = { 0 };
	struct op_error err;
	SETTINGS(settings);

	assert_ok(
		parse("CHOSEN_EVENTS_0=TIMER\nBUF_SIZE=8000\nBUF_WATERSHED=2000\nCPU_BUF_SIZE=400",
		      &err, &settings));
	assert_ok(op_settings_check(&settings, 0, NULL, &err));
	assert_ok(op_plan_init(&plan, &settings, OP_SCOPE_SYSTEM, &err));
	assert_int_equal(plan.options.ring_samples, 400);
	assert_int_equal(plan.options.ring_headroom, 100);
	settings.buffer_watershed = 8000;
	assert_int_equal(op_settings_check(&settings, 0, NULL, &err), -EINVAL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_from_oprofile_is_read),
		cmocka_unit_test(events_may_be_a_shell_array),
		cmocka_unit_test(a_typed_file_reads_as_a_clean_one),
		cmocka_unit_test(a_bad_line_is_named_by_its_number),
		cmocka_unit_test(rewriting_keeps_what_people_wrote),
		cmocka_unit_test(any_path_survives_the_file),
		cmocka_unit_test(a_mangled_file_is_refused_or_survives_rewriting),
		cmocka_unit_test(the_buffer_settings_size_the_rings),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
