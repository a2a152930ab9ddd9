// SPDX-License-Identifier: GPL-2.0-or-later
/* The kinds of value that a setting can have. Private to the settings' own files. */
#pragma once

#include <sys/types.h>

#include "libcontrol/settings/settings.h"

/** The text to parse for one setting, and what its parser needs. */
struct op_setting_input {
	const struct op_setting *setting;
	const char *name, *text;
	unsigned int flags;
	struct op_arena *arena;
};

struct op_setting_type {
	int (*parse)(const struct op_setting_input *input, struct op_error *err, void *field);
	/** Append the value as text, or nothing if it is not set. */
	void (*format)(const void *field, struct op_buffer *out);
	/* These may be NULL. describe() appends whole lines, in place of "LABEL: VALUE". */
	int (*check)(const void *field, const struct op_notices *notices, struct op_error *err);
	void (*describe)(const char *label, const void *field, struct op_buffer *out);
	void (*release)(void *field);
};

extern const struct op_setting_type op_number_setting, op_switch_setting; /* uint64_t */
extern const struct op_setting_type op_size_setting; /* uint64_t, in bytes */
extern const struct op_setting_type op_choice_setting; /* struct op_choice */
extern const struct op_setting_type op_separation_setting, op_runtimes_setting; /* uint64_t */
extern const struct op_setting_type op_directory_setting, op_file_setting; /* const char * */
extern const struct op_setting_type op_events_setting, op_images_setting; /* op_strings */
extern const struct op_setting_type op_cgroups_setting; /* op_strings */
extern const struct op_setting_type op_group_setting; /* const char * */
extern const struct op_setting_type op_range_setting; /* struct op_address_range */
extern const struct op_setting_type op_unsupported_setting; /* no field */

/** One way to separate samples: its word in --separate, and its key in daemonrc. */
struct op_separation {
	const char *word, *key;
	unsigned int flag;
};

/** The list of all separations, which ends with a NULL word. */
extern const struct op_separation op_separations[];

/** Parse 1, yes, true or on, or their opposites, in any letter case. */
int op_parse_switch(const char *name, const char *text, struct op_error *err, bool *ret);

/** Look up a group by its name, or failing that by its number. */
int op_find_group(const char *name, struct op_error *err, gid_t *ret);
