// SPDX-License-Identifier: GPL-2.0-or-later
/* The settings of libcontrol/settings/settings.h as options, for opcontrol and oprofiled. */
#pragma once

#include "libcli/options.h"
#include "libcontrol/settings/settings.h"

/** Options from this `val` up are settings. */
enum { OP_OPTION_FIRST_SETTING = 20000 };

struct op_given_setting {
	const struct op_setting *setting;
	const char *value;
};

/**
 * The settings that a command line gave. They are kept here until the stored settings have been
 * read.
 */
struct op_setting_options {
	/* The rows of each topic. The command includes them with the two macros below. */
	struct poptOption *tables[OP_TOPIC_COUNT];
	OP_ARRAY(struct op_given_setting) given;
	op_setting_set given_set;
};

#define OP_COMMON_SETTINGS(options, heading) \
	OP_INCLUDE_OPTIONS((options)->tables[OP_TOPIC_COMMON], heading)

#define OP_OTHER_SETTINGS(options) \
	OP_INCLUDE_OPTIONS((options)->tables[OP_TOPIC_SAMPLING], "Settings for sampling:"), \
		OP_INCLUDE_OPTIONS((options)->tables[OP_TOPIC_STACKS], \
				   "Settings for call stacks:"), \
		OP_INCLUDE_OPTIONS((options)->tables[OP_TOPIC_STORAGE], \
				   "Settings for disk and memory:"), \
		OP_INCLUDE_OPTIONS((options)->tables[OP_TOPIC_BUFFERS], \
				   "Settings for the kernel's buffers:")

/** @options must be zeroed. */
int op_setting_options_init(struct op_setting_options *options, struct op_error *err);
void op_setting_options_deinit(struct op_setting_options *options);

/**
 * Call this from take_option() for a setting. It refuses a malformed @value, and does not copy it.
 */
int op_setting_options_take(struct op_setting_options *options, int option, const char *value,
			    struct op_error *err);

/** Override @settings with the values that the command line gave. */
int op_setting_options_apply(const struct op_setting_options *options, struct op_error *err,
			     struct op_settings *settings);

/** Check the daemon's --verbose[=LIST]. @list may be NULL. */
int op_option_daemon_verbose(const char *list, struct op_error *err);

/** Check that each item of the comma-separated @list is among the NULL-terminated @choices. */
int op_option_choices(const char *name, const char *list, const char *const *choices,
		      struct op_error *err);
