// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcontrol/settings/settings.h"

#include <inttypes.h>
#include <unistd.h>

#include "libcollect/recorder/recorder.h"
#include "libcontrol/settings/types.h"
#include "libformat/limits.h"
#include "libformat/session/session.h"
#include "libutil/cleanup.h"
#include "libutil/escape.h"

enum { MAX_BUFFER_SAMPLES = 1 << 24 };

#define FIELD(kind, member) \
	.type = &op_##kind##_setting, .offset = offsetof(struct op_settings, member)
#define NUMBER(member, from, to) FIELD(number, member), .min = (from), .max = (to)
#define UNSUPPORTED(option_, key_, feature) \
	{ \
		.option = (option_), .value_name = "VALUE", .help = (feature), .key = (key_), \
		.type = &op_unsupported_setting \
	}

#define XEN "sampling of Xen or its domains"
#define SYSTEM_Z "System z hardware sampling"

static const char *const backends[] = {
	[OP_BACKEND_AUTO] = "auto", [OP_BACKEND_DRIVER] = "driver", [OP_BACKEND_PERF] = "perf", NULL
};

static const char *const unwinders[] = {
	[OP_UNWIND_AUTO] = "auto", [OP_UNWIND_FP] = "fp", [OP_UNWIND_CFI] = "cfi", NULL
};

static const char *const precisions[] = { [OP_PRECISE_AUTO] = "auto", "0", "1", "2", "3", NULL };

/* The rows are in the order in which --status prints them. */
const struct op_setting op_setting_table[] = {
	{ .option = "session-dir",
	  .value_name = "DIR",
	  .help = "where samples are kept (" OP_SYSTEM_SESSION_DIR ")",
	  .topic = OP_TOPIC_COMMON,
	  .key = "SESSION_DIR",
	  .label = "Session-dir",
	  .initial = OP_SYSTEM_SESSION_DIR,
	  FIELD(directory, session_dir) },
	{ .key = "RUNNING_SESSION_DIR", FIELD(directory, running_session_dir) },
	{ .option = "event",
	  .letter = 'e',
	  .value_name = "SPEC",
	  .help = "what to sample: default, or NAME[:COUNT[:MASK[:KERNEL[:USER]]]]; repeatable",
	  .topic = OP_TOPIC_COMMON,
	  .key = "CHOSEN_EVENTS",
	  .label = "Event",
	  .repeatable = true,
	  .initial = "default",
	  FIELD(events, events) },
	{ .option = "precise",
	  .value_name = "LEVEL",
	  .help = "how exact a hardware event's addresses must be: 0, 1, 2, 3 or auto (auto)",
	  .topic = OP_TOPIC_SAMPLING,
	  .key = "PRECISE",
	  .label = "Precise",
	  .quiet_by_default = true,
	  .initial = "auto",
	  .choices = precisions,
	  FIELD(choice, precision) },
	{ .option = "separate",
	  .letter = 'p',
	  .value_name = "LIST",
	  .help = "split by library, kernel, thread, cpu, all (those four), cgroup or none",
	  .topic = OP_TOPIC_COMMON,
	  .key = "SEPARATE",
	  .label = "Separate options",
	  .initial = "none",
	  FIELD(separation, separate) },
	{ .option = "vmlinux",
	  .value_name = "FILE",
	  .help = "the running kernel's ELF file (optional)",
	  .topic = OP_TOPIC_SAMPLING,
	  .reset_option = "no-vmlinux",
	  .key = "VMLINUX",
	  .label = "vmlinux file",
	  .initial = "none",
	  FIELD(file, vmlinux) },
	{ .option = "image",
	  .letter = 'i',
	  .value_name = "PATHS",
	  .help = "record only these binaries, or all",
	  .topic = OP_TOPIC_SAMPLING,
	  .key = "IMAGE_FILTER",
	  .label = "Image filter",
	  .initial = "all",
	  FIELD(images, images) },
	{ .option = "cgroup",
	  .value_name = "PATHS",
	  .help = "sample only these cgroups and those below them, or all",
	  .topic = OP_TOPIC_SAMPLING,
	  .key = "CGROUPS",
	  .label = "Cgroups",
	  .quiet_by_default = true,
	  .initial = "all",
	  FIELD(cgroups, cgroups) },
	{ .option = "callgraph",
	  .letter = 'c',
	  .value_name = "DEPTH",
	  .help = "record call stacks this deep (0: none)",
	  .topic = OP_TOPIC_COMMON,
	  .key = "CALLGRAPH",
	  .label = "Call-graph depth",
	  .initial = "0",
	  NUMBER(stack_depth, 0, OP_MAX_STACK_DEPTH) },
	{ .option = "unwind",
	  .value_name = "HOW",
	  .help = "find callers by cfi (.eh_frame), fp (frame pointers), or auto (auto)",
	  .topic = OP_TOPIC_STACKS,
	  .key = "UNWIND",
	  .label = "Unwind",
	  .quiet_by_default = true,
	  .initial = "auto",
	  .choices = unwinders,
	  FIELD(choice, unwind) },
	{ .option = "stack-copy",
	  .value_name = "BYTES",
	  .help = "how much of a stack cfi looks at (0: follow the depth)",
	  .topic = OP_TOPIC_STACKS,
	  .key = "STACK_COPY",
	  .label = "Stack copy",
	  .quiet_by_default = true,
	  .initial = "0",
	  NUMBER(stack_copy, 0, OP_MAX_STACK_COPY) },
	{ .option = "runtimes",
	  .value_name = "LIST",
	  .help = "show the functions of python, java, node, all or none (auto: all, with stacks)",
	  .topic = OP_TOPIC_STACKS,
	  .key = "RUNTIMES",
	  .label = "Runtimes",
	  .quiet_by_default = true,
	  .initial = "auto",
	  FIELD(runtimes, runtimes) },
	{ .option = "buffer-size",
	  .value_name = "SAMPLES",
	  .help = "room in all CPUs' buffers together (0: follow the rate)",
	  .topic = OP_TOPIC_BUFFERS,
	  .key = "BUF_SIZE",
	  .label = "Buffer size",
	  .quiet_by_default = true,
	  .initial = "0",
	  NUMBER(buffer_size, 0, MAX_BUFFER_SAMPLES) },
	{ .option = "buffer-watershed",
	  .value_name = "SAMPLES",
	  .help = "drain the buffers when this much room is left (0: half)",
	  .topic = OP_TOPIC_BUFFERS,
	  .key = "BUF_WATERSHED",
	  .label = "CPU buffer watershed",
	  .quiet_by_default = true,
	  .initial = "0",
	  NUMBER(buffer_watershed, 0, MAX_BUFFER_SAMPLES) },
	{ .option = "cpu-buffer-size",
	  .value_name = "SAMPLES",
	  .help = "room in each CPU's buffer (0: follow --buffer-size)",
	  .topic = OP_TOPIC_BUFFERS,
	  .key = "CPU_BUF_SIZE",
	  .label = "CPU buffer size",
	  .quiet_by_default = true,
	  .initial = "0",
	  NUMBER(cpu_buffer_size, 0, MAX_BUFFER_SAMPLES) },
	{ .option = "kernel-range",
	  .value_name = "START,END",
	  .help = "the kernel's text, in hex (none: ask the kernel)",
	  .topic = OP_TOPIC_SAMPLING,
	  .key = "KERNEL_RANGE",
	  .label = "Kernel range",
	  .quiet_by_default = true,
	  .initial = "none",
	  FIELD(range, kernel_range) },
	{ .option = "frequency",
	  .value_name = "HZ",
	  .help = "samples a second, for events without a count (499)",
	  .topic = OP_TOPIC_COMMON,
	  .key = "FREQUENCY",
	  .label = "Frequency",
	  .initial = "499",
	  NUMBER(frequency, 1, OP_MAX_FREQUENCY) },
	{ .option = "flush-interval",
	  .value_name = "SECONDS",
	  .help = "how often samples are written (30)",
	  .topic = OP_TOPIC_STORAGE,
	  .key = "FLUSH_INTERVAL",
	  .label = "Flush interval",
	  .initial = "30",
	  NUMBER(flush_interval, 1, OP_MAX_FLUSH_INTERVAL) },
	{ .option = "max-size",
	  .value_name = "SIZE",
	  .help = "the disk space for the current session (64M)",
	  .topic = OP_TOPIC_STORAGE,
	  .key = "MAX_SIZE",
	  .label = "Max size",
	  .quiet_by_default = true,
	  .initial = "64M",
	  FIELD(size, max_size),
	  .min = 256 << 10,
	  .max = OP_LIMIT_FILE_SIZE },
	{ .option = "max-memory",
	  .value_name = "SIZE",
	  .help = "the memory for samples that are yet to be written (24M)",
	  .topic = OP_TOPIC_STORAGE,
	  .key = "MAX_MEMORY",
	  .label = "Max memory",
	  .quiet_by_default = true,
	  .initial = "24M",
	  FIELD(size, max_memory),
	  .min = 512 << 10,
	  .max = 256 << 20 },
	{ .option = "max-rss",
	  .value_name = "SIZE",
	  .help = "all the daemon's memory (default: 64M, or more to suit --max-memory and the CPUs)",
	  .topic = OP_TOPIC_STORAGE,
	  .key = "MAX_RSS",
	  .label = "Max RSS",
	  .quiet_by_default = true,
	  .initial = "default",
	  FIELD(size, max_rss),
	  .min = 16 << 20,
	  .max = UINT64_C(1024) << 30 },
	{ .option = "include-idle",
	  .help = "count the idle loop as kernel time",
	  .topic = OP_TOPIC_SAMPLING,
	  .key = "INCLUDE_IDLE",
	  .label = "Include idle",
	  .quiet_by_default = true,
	  .initial = "0",
	  FIELD(switch, include_idle) },
	{ .option = "backend",
	  .value_name = "WHICH",
	  .help = "take samples from the driver, perf, or auto (auto)",
	  .topic = OP_TOPIC_SAMPLING,
	  .key = "BACKEND",
	  .label = "Backend setting",
	  .quiet_by_default = true,
	  .initial = "auto",
	  .choices = backends,
	  FIELD(choice, backend) },
	{ .option = "group",
	  .value_name = "NAME",
	  .help = "who may read the session (default: the group of the user who ran sudo)",
	  .topic = OP_TOPIC_STORAGE,
	  .key = "GROUP",
	  .label = "Group",
	  .quiet_by_default = true,
	  .initial = "default",
	  FIELD(group, group) },
	UNSUPPORTED("xen", "XENIMAGE", XEN),
	UNSUPPORTED(NULL, "XEN_RANGE", XEN),
	UNSUPPORTED("active-domains", "ACTIVE_DOMAINS", XEN),
	UNSUPPORTED("s390hwsampbufsize", "S390_HW_SAMPLER_BUFSIZE", SYSTEM_Z),
	UNSUPPORTED(NULL, "S390_HW_SAMPLER", SYSTEM_Z),
};
const size_t op_setting_count = OP_COUNT_OF(op_setting_table);

_Static_assert(OP_COUNT_OF(op_setting_table) <= 8 * sizeof(op_setting_set), "too many settings");

static const void *field_of(const struct op_settings *settings, const struct op_setting *setting)
{
	return (const char *)settings + setting->offset;
}

const struct op_setting *op_setting_find(const char *option)
{
	for (size_t i = 0; i < op_setting_count; i++)
		if (op_setting_table[i].option && !strcmp(op_setting_table[i].option, option))
			return &op_setting_table[i];
	return NULL;
}

int op_settings_init(struct op_settings *settings, struct op_error *err)
{
	for (size_t i = 0; i < op_setting_count; i++) {
		const struct op_setting *setting = &op_setting_table[i];

		if (setting->initial)
			OP_TRY(op_settings_set(settings, setting, setting->key, setting->initial, 0,
					       err));
	}
	return 0;
}

void op_settings_deinit(struct op_settings *settings)
{
	for (size_t i = 0; i < op_setting_count; i++)
		if (op_setting_table[i].type->release)
			op_setting_table[i].type->release((char *)settings +
							  op_setting_table[i].offset);
	op_arena_deinit(&settings->arena);
	*settings = (struct op_settings){ 0 };
}

int op_settings_set(struct op_settings *settings, const struct op_setting *setting,
		    const char *name, const char *text, unsigned int flags, struct op_error *err)
{
	const struct op_setting_input input = { setting, name, text, flags, &settings->arena };

	return setting->type->parse(&input, err, (char *)settings + setting->offset);
}

void op_settings_format(const struct op_settings *settings, const struct op_setting *setting,
			struct op_buffer *out)
{
	setting->type->format(field_of(settings, setting), out);
}

uint64_t op_settings_max_rss(const struct op_settings *settings)
{
	/* Each CPU has its own rings, which a fixed default would starve on a large machine. */
	const uint64_t per_cpu = settings->stack_depth ? 16 << 20 : 1 << 20;
	const uint64_t for_cpus = per_cpu * (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
	const uint64_t usual = OP_MAX(settings->max_memory + (40 << 20), UINT64_C(64) << 20);

	return settings->max_rss ?: OP_MAX(usual, for_cpus);
}

static int check_counts_for_stacks(const struct op_settings *settings, struct op_error *err)
{
	struct op_event_spec event;

	for (size_t i = 0; settings->stack_depth && i < settings->events.len; i++) {
		OP_TRY(op_event_parse(settings->events.items[i], err, &event));
		OP_TRY(op_event_check_count(&event, true, err));
	}
	return 0;
}

int op_settings_check(const struct op_settings *settings, op_setting_set which,
		      const struct op_notices *notices, struct op_error *err)
{
	uint64_t room = settings->buffer_size ? settings->buffer_size : settings->cpu_buffer_size;

	if (room && settings->buffer_watershed >= room)
		return op_hint(err,
			       op_fail(err, EINVAL,
				       "a watershed of %" PRIu64
				       " samples does not fit a buffer of %" PRIu64,
				       settings->buffer_watershed, room),
			       "Lower --buffer-watershed, or set it to 0.");
	if (which & (op_setting_bit(op_setting_find("event")) |
		     op_setting_bit(op_setting_find("callgraph"))))
		OP_TRY(check_counts_for_stacks(settings, err));
	for (size_t i = 0; i < op_setting_count; i++) {
		const struct op_setting *setting = &op_setting_table[i];

		if ((which & op_setting_bit(setting)) && setting->type->check)
			OP_TRY(setting->type->check(field_of(settings, setting), notices, err));
	}
	return 0;
}

static bool is_default(const struct op_setting *setting, const char *value)
{
	return !*value || (setting->initial && !strcmp(value, setting->initial));
}

int op_settings_arguments(const struct op_settings *settings, struct op_arena *arena,
			  op_strings *arguments, struct op_error *err)
{
	for (size_t i = 0; i < op_setting_count; i++) {
		const struct op_setting *setting = &op_setting_table[i];
		OP_AUTO(op_buffer_deinit) struct op_buffer text = { 0 };

		if (!setting->option)
			continue;
		op_buffer_printf(&text, "--%s=", setting->option);
		size_t value_at = text.len;

		op_settings_format(settings, setting, &text);
		const char *argument = op_arena_strdup(arena, op_buffer_text(&text));

		if (text.failed || !argument)
			return op_fail_memory(err);
		if (!is_default(setting, argument + value_at) &&
		    !op_array_push(arguments, argument))
			return op_fail_memory(err);
	}
	return 0;
}

static void describe(const struct op_settings *settings, const struct op_setting *setting,
		     struct op_buffer *out)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer value = { 0 };

	if (setting->type->describe) {
		setting->type->describe(setting->label, field_of(settings, setting), out);
		return;
	}
	op_settings_format(settings, setting, &value);
	out->failed |= value.failed;
	if (setting->quiet_by_default && is_default(setting, op_buffer_text(&value)))
		return;
	op_buffer_printf(out, "%s: ", setting->label);
	op_escape_text(out, value.len ? op_buffer_text(&value) : "none");
	op_buffer_printf(out, "\n");
}

void op_settings_describe(const struct op_settings *settings, struct op_buffer *out)
{
	for (size_t i = 0; i < op_setting_count; i++)
		if (op_setting_table[i].label)
			describe(settings, &op_setting_table[i], out);
}
