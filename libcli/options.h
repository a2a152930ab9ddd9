// SPDX-License-Identifier: GPL-2.0-or-later
/* Command lines, on top of popt: the same errors, --help, --usage and --version everywhere. */
#pragma once

#include <popt.h>
#include <stdbool.h>

#include "libformat/spec/tags.h"
#include "libutil/error.h"
#include "libutil/text.h"

enum { OP_OPTION_HELP = 10000, OP_OPTION_USAGE, OP_OPTION_VERSION };

/**
 * End each command's last group of options with these. Their short forms differ between commands.
 */
#define OP_STANDARD_OPTIONS(help_letter, usage_letter) \
	{ "version", 'v', POPT_ARG_NONE, NULL, OP_OPTION_VERSION, "show the version", NULL }, \
		{ "help", help_letter, POPT_ARG_NONE, NULL, OP_OPTION_HELP, "show this help", NULL }, \
	{ \
		"usage", usage_letter, POPT_ARG_NONE, NULL, OP_OPTION_USAGE, "list the options", \
			NULL \
	}

/**
 * A group of options under a heading of --help. A command's table is a list of such groups, and the
 * first has the few options that most people need.
 */
#define OP_INCLUDE_OPTIONS(table, heading) \
	{ \
		NULL, '\0', POPT_ARG_INCLUDE_TABLE, (void *)(table), 0, heading, NULL \
	}

#define OP_COMMON_OPTIONS "Common options:"

struct op_command {
	const char *synopsis; /* what follows the command's name */
	const char *summary; /* the first line of --help */
	const char *example; /* indented lines, which --help shows before the options */
	/* Each option has no `arg` and a positive `val`, which take_option() receives. */
	const struct poptOption *options;
	/* What follows the first word that is no option is another command's. */
	bool stop_at_first_word;
	bool help_to_stderr;
	/* op_tags, if it takes a profile specification. --help lists them, for completion too. */
	const struct op_tag *tags;
	/** @value is NULL if there is none, and lives as long as the op_command_line. */
	int (*take_option)(void *context, int option, const char *value, struct op_error *err);
};

/** A parsed command line. A zeroed struct is empty. */
struct op_command_line {
	op_strings words; /* what is not an option, with a NULL after the last */
	int printed; /* OP_OPTION_HELP, _USAGE or _VERSION, if parsing ended there */
	struct op_arena arena;
};

/** Returns 0 to go on, 1 if it has printed the help or the version, or a negative errno. */
int op_command_parse(const struct op_command *command, int argc, char **argv, void *context,
		     struct op_error *err, struct op_command_line *line);
void op_command_line_deinit(struct op_command_line *line);

void op_command_print_help(const struct op_command *command);

/** Parse @value, given to the option @name, as a number from @min to @max. */
int op_option_number(const char *name, const char *value, uint64_t min, uint64_t max,
		     struct op_error *err, uint64_t *ret);

/** The value of the option @name as a path, which cannot be empty. */
int op_option_path(const char *name, const char *value, struct op_error *err, const char **ret);

/** The value of the option @name as a real number from 0 to 100, with or without `%`. */
int op_option_percent(const char *name, const char *value, struct op_error *err, double *ret);

/** The index of @value among the NULL-terminated @choices, or an error that lists them. */
int op_option_choice(const char *name, const char *value, const char *const *choices,
		     struct op_error *err);

/** Append the items of the comma-separated @list, copied into @arena. None may be empty. */
int op_option_list(const char *name, const char *list, struct op_arena *arena, struct op_error *err,
		   op_strings *items);

/** Check each item of @list as op_option_choice() does, and give its index to @take, if any. */
int op_option_each_choice(const char *name, const char *list, const char *const *choices,
			  void (*take)(void *context, int choice), void *context,
			  struct op_error *err);

/** Check the --verbose=LIST of the report tools. All the valid items have the same effect. */
int op_option_report_verbose(const char *list, struct op_error *err);
