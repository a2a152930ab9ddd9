// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The settings of a recording. One table describes each setting; the command lines of opcontrol and
 * oprofiled, daemonrc and --status all follow from it. A new setting needs a field here, a row in
 * settings.c and a line in plan.c.
 */
#pragma once

#include "libutil/buffer.h"
#include "libutil/error.h"
#include "libutil/text.h"

enum { OP_MAX_FLUSH_INTERVAL = 86400 };

#define OP_RUNTIMES_AUTO UINT64_MAX

struct op_address_range {
	uint64_t start, end;
};

struct op_choice {
	int index;
	const char *word;
};

struct op_settings {
	const char *session_dir;
	/*
	 * The previous `session_dir`, if a daemon was running there when it was changed; or NULL.
	 */
	const char *running_session_dir;
	op_strings events; /* none: the machine's default */
	uint64_t separate; /* OP_SEPARATE_* */
	const char *vmlinux; /* or NULL */
	const char *group; /* who may read, by name or number; or NULL */
	op_strings images; /* none: all */
	op_strings cgroups; /* none: all */
	uint64_t stack_depth;
	uint64_t buffer_size, buffer_watershed, cpu_buffer_size;
	struct op_address_range kernel_range;
	uint64_t frequency, flush_interval, include_idle;
	uint64_t max_size, max_memory; /* bytes */
	uint64_t max_rss; /* bytes; 0: it follows `max_memory` */
	struct op_choice backend; /* enum op_backend */
	struct op_choice precision; /* enum op_precision */
	struct op_choice unwind; /* enum op_unwind */
	uint64_t stack_copy;
	uint64_t runtimes; /* a bit for each op_runtime_id, or OP_RUNTIMES_AUTO */
	struct op_arena arena;
};

/** The heading of --help that a setting is listed under. */
enum op_setting_topic {
	OP_TOPIC_SAMPLING,
	OP_TOPIC_STACKS,
	OP_TOPIC_STORAGE,
	OP_TOPIC_BUFFERS,
	OP_TOPIC_COMMON, /* the few that most people need */
	OP_TOPIC_COUNT,
};

struct op_setting {
	const char *option; /* without its dashes; NULL if only daemonrc has it */
	const char *value_name; /* NULL for a switch, whose value is optional */
	const char *help;
	const char *reset_option; /* another option, which restores the default; or NULL */
	const char *key; /* in daemonrc */
	const char *label; /* in --status, or NULL */
	enum op_setting_topic topic;
	char letter; /* the short option, or 0 */
	bool quiet_by_default; /* --status leaves it out until it is changed */
	bool repeatable; /* a list that each use on one command line adds to */
	const char *initial; /* the default, as it would be typed */
	const struct op_setting_type *type;
	size_t offset; /* of the setting's field in struct op_settings */
	uint64_t min, max; /* the range of a number or a size */
	const char *const *choices; /* the words that a choice accepts, ending with NULL */
};

/** A set of settings, with one bit for each row of op_setting_table. */
typedef uint64_t op_setting_set;

extern const struct op_setting op_setting_table[];
extern const size_t op_setting_count;

/** The row for an option's name, or NULL. */
const struct op_setting *op_setting_find(const char *option);

static inline op_setting_set op_setting_bit(const struct op_setting *setting)
{
	return UINT64_C(1) << (setting - op_setting_table);
}

/** Give zeroed @settings their defaults. Release them with op_settings_deinit() either way. */
int op_settings_init(struct op_settings *settings, struct op_error *err);
void op_settings_deinit(struct op_settings *settings);

enum {
	OP_SETTING_ADD = 1 << 0, /* keep what a repeatable setting holds */
	OP_SETTING_STORED = 1 << 1, /* the value comes from a file, so a path must be absolute */
};

/**
 * Set @setting from @text, which is copied. Only the syntax is checked. Error messages call the
 * setting @name.
 */
int op_settings_set(struct op_settings *settings, const struct op_setting *setting,
		    const char *name, const char *text, unsigned int flags, struct op_error *err);

/** The value of --max-rss, or its default. */
uint64_t op_settings_max_rss(const struct op_settings *settings);

/** Append a value as op_settings_set() takes it. */
void op_settings_format(const struct op_settings *settings, const struct op_setting *setting,
			struct op_buffer *out);

/** Do the settings agree with each other, and do those in @which suit this machine? */
int op_settings_check(const struct op_settings *settings, op_setting_set which,
		      const struct op_notices *notices, struct op_error *err);

/** Append "--OPTION=VALUE", allocated in @arena, for each setting that is not at its default. */
int op_settings_arguments(const struct op_settings *settings, struct op_arena *arena,
			  op_strings *arguments, struct op_error *err);

/** Append the lines of --status, with control characters escaped. */
void op_settings_describe(const struct op_settings *settings, struct op_buffer *out);
