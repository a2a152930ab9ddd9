// SPDX-License-Identifier: GPL-2.0-or-later
/* opcontrol: stores settings, and starts and controls oprofiled. */
#include <stdio.h>

#include "libcli/messages.h"
#include "libcli/setting_options.h"
#include "libcontrol/settings/types.h"
#include "libutil/cleanup.h"
#include "libutil/file.h"
#include "opcontrol/actions.h"

/** What an action does with the settings. */
enum use {
	IGNORES,
	FINDS_SESSION, /* only needs the session directory */
	SHOWS,
	STORES,
	STARTS, /* starts the daemon, and stores the settings */
};

/* The heading of --help that an action is listed under. */
enum group { COMMON, OTHER, GROUP_COUNT };

static const struct action {
	const char *option;
	char letter;
	enum use use;
	int (*run)(struct call *call, struct op_error *err);
	enum group group;
	const char *help, *value_name;
} actions[] = {
	{ "setup", 0, STORES, action_setup, OTHER,
	  "store the settings given (implied by any setting)", NULL },
	{ "start", 's', STARTS, action_start, COMMON, "start sampling, and the daemon if need be",
	  NULL },
	{ "start-daemon", 0, STARTS, action_start_daemon, OTHER,
	  "start the daemon without sampling", NULL },
	{ "dump", 'd', FINDS_SESSION, action_dump, OTHER, "write pending samples to disk", NULL },
	{ "stop", 't', FINDS_SESSION, action_stop, OTHER, "write the samples, and pause sampling",
	  NULL },
	{ "shutdown", 'h', FINDS_SESSION, action_shutdown, COMMON,
	  "write the samples, and end the daemon", NULL },
	{ "reset", 0, FINDS_SESSION, action_reset, COMMON, "empty the current session", NULL },
	{ "save", 0, FINDS_SESSION, action_save, COMMON, "keep the current session under this name",
	  "NAME" },
	{ "status", 0, SHOWS, action_status, COMMON, "show the daemon's state and settings", NULL },
	{ "list-events", 'l', IGNORES, action_list_events, OTHER, "list this machine's events",
	  NULL },
	{ "init", 0, SHOWS, action_init, OTHER, "load the driver, if there is one", NULL },
	{ "deinit", 0, FINDS_SESSION, action_deinit, OTHER, "shut down, and unload the driver",
	  NULL },
};

enum { OPTION_VERBOSE = 1, OPTION_NO_DAEMONRC, OPTION_FIRST_ACTION };

struct arguments {
	const struct action *action;
	struct op_setting_options settings;
	struct op_command_line line;
	struct call call;
	bool no_daemonrc;
};

static void arguments_deinit(struct arguments *arguments)
{
	op_daemonrc_close(arguments->call.daemonrc);
	op_settings_deinit(&arguments->call.settings);
	op_setting_options_deinit(&arguments->settings);
	op_command_line_deinit(&arguments->line);
}

/* ---- The command line ---- */

static int take_option(void *context, int option, const char *value, struct op_error *err)
{
	struct arguments *arguments = context;

	if (option >= OP_OPTION_FIRST_SETTING)
		return op_setting_options_take(&arguments->settings, option, value, err);
	if (option == OPTION_NO_DAEMONRC) {
		arguments->no_daemonrc = true;
		return 0;
	}
	if (option == OPTION_VERBOSE) {
		arguments->call.verbose = true;
		return op_option_daemon_verbose(value, err);
	}
	const struct action *action = &actions[option - OPTION_FIRST_ACTION];
	const struct action *earlier = arguments->action;

	/* Accept --setup with --start, as scripts often do: starting stores the settings anyway. */
	if (earlier && earlier->use == STARTS && action->use == STORES)
		return 0;
	if (earlier && !(earlier->use == STORES && action->use == STARTS))
		return op_hint(err,
			       op_fail(err, EINVAL, "--%s and --%s are both actions",
				       earlier->option, action->option),
			       "Run opcontrol once for each.");
	arguments->action = action;
	arguments->call.argument = value;
	return 0;
}

static int refuse_word(const char *word, struct op_error *err)
{
	int result = op_fail(err, EINVAL, "\"%s\" is not an option", word);

	for (size_t i = 0; i < OP_COUNT_OF(actions); i++) {
		if (!strcmp(word, actions[i].option))
			return op_hint(err, result, "Write --%s.", word);
	}
	return op_hint(
		err, result,
		"Actions and settings begin with --; see opcontrol --help. To profile one command, use operf.");
}

static int check_combination(struct arguments *arguments, struct op_error *err)
{
	if (arguments->line.words.len)
		return refuse_word(arguments->line.words.items[0], err);
	if (!arguments->action)
		arguments->action = &actions[0];
	const struct action *action = arguments->action;

	if (arguments->call.verbose && action->use != STARTS)
		return op_hint(err,
			       op_fail(err, EINVAL, "--verbose is for a daemon that is starting"),
			       "Give it with --start or --start-daemon.");
	if (action->use == STORES && arguments->no_daemonrc)
		return op_hint(err, op_fail(err, EINVAL, "with --no-daemonrc, nothing is stored"),
			       "Give it, and the settings, with --start.");
	if (action->use == STORES && !arguments->settings.given.len)
		return op_hint(err, op_fail(err, EINVAL, "there is no setting to store"),
			       "Give one, such as --separate=library; see opcontrol --help.");
	for (size_t i = 0; action->use < STORES && i < arguments->settings.given.len; i++) {
		const struct op_setting *setting = arguments->settings.given.items[i].setting;

		if (setting != op_setting_find("session-dir"))
			return op_hint(
				err,
				op_fail(err, EINVAL, "the setting --%s cannot go with --%s",
					setting->option, action->option),
				"Give settings on their own, or with --start or --start-daemon.");
	}
	return 0;
}

static int parse_arguments(int argc, char **argv, struct op_error *err, struct arguments *arguments)
{
	struct poptOption action_options[GROUP_COUNT][OP_COUNT_OF(actions) + 1] = { 0 };
	size_t listed[GROUP_COUNT] = { 0 };

	for (size_t i = 0; i < OP_COUNT_OF(actions); i++)
		action_options[actions[i].group][listed[actions[i].group]++] = (struct poptOption){
			.longName = actions[i].option,
			.shortName = actions[i].letter,
			.argInfo = actions[i].value_name ? POPT_ARG_STRING : POPT_ARG_NONE,
			.val = OPTION_FIRST_ACTION + (int)i,
			.descrip = actions[i].help,
			.argDescrip = actions[i].value_name,
		};
	OP_TRY(op_setting_options_init(&arguments->settings, err));
	static const struct poptOption other_options[] = {
		{ "verbose", 'V', POPT_ARG_STRING | POPT_ARGFLAG_OPTIONAL, NULL, OPTION_VERBOSE,
		  "have the daemon log more", "LIST" },
		{ "no-daemonrc", 0, POPT_ARG_NONE, NULL, OPTION_NO_DAEMONRC,
		  "neither read nor store settings", NULL },
		OP_STANDARD_OPTIONS('?', 0),
		POPT_TABLEEND,
	};
	const struct poptOption options[] = {
		OP_INCLUDE_OPTIONS(action_options[COMMON], "Common actions, one to a call:"),
		OP_COMMON_SETTINGS(&arguments->settings,
				   "Common settings, kept in ~/.oprofile/daemonrc:"),
		OP_INCLUDE_OPTIONS(action_options[OTHER], "Other actions:"),
		OP_OTHER_SETTINGS(&arguments->settings),
		OP_INCLUDE_OPTIONS(other_options, "Other options:"),
		POPT_TABLEEND,
	};
	const struct op_command command = {
		.synopsis = "[ACTION] [SETTING...]",
		.summary = "Profile the whole system in the background.",
		.example =
			"  sudo opcontrol --start --callgraph=64  # start sampling, with call stacks\n"
			"  opreport -l                            # read the profile at any time\n"
			"  sudo opcontrol --shutdown              # stop",
		.options = options,
		.help_to_stderr = true,
		.take_option = take_option,
	};

	if (argc <= 1) {
		op_command_print_help(&command);
		return 1;
	}
	int result = op_command_parse(&command, argc, argv, arguments, err, &arguments->line);

	return result ? result : check_combination(arguments, err);
}

/* ---- Which settings, and which daemon ---- */

/**
 * Choose the daemon to address. A new session directory takes effect only after a shutdown, so
 * until then a call that names no directory must still reach the daemon in @old_dir.
 */
static void choose_session(struct call *call, enum use use, bool named, const char *old_dir)
{
	struct op_settings *settings = &call->settings;
	bool left_behind = (!named || use >= STORES) &&
			   !op_is_same_path(old_dir, settings->session_dir) &&
			   daemon_runs_in(old_dir);

	if (left_behind && named && use == STARTS) {
		op_notify(&op_stderr_notices, "To end it, give --shutdown with that --session-dir.",
			  "another daemon is still running in %s", old_dir);
		left_behind = false;
	}
	settings->running_session_dir = left_behind ? old_dir : NULL;
	call->session_dir = left_behind ? old_dir : settings->session_dir;
	call->stored_session = !named || op_is_same_path(old_dir, settings->session_dir);
}

/* A bad value for any other setting must not keep a running daemon from being stopped. */
static op_setting_set all_but_directories(void)
{
	op_setting_set others = 0;

	for (size_t i = 0; i < op_setting_count; i++) {
		if (op_setting_table[i].type != &op_directory_setting)
			others |= op_setting_bit(&op_setting_table[i]);
	}
	return others;
}

static int prepare(struct arguments *arguments, struct op_error *err)
{
	struct call *call = &arguments->call;
	struct op_settings *settings = &call->settings;
	const enum use use = arguments->action->use;
	const op_setting_set given = arguments->settings.given_set;
	const bool named = given & op_setting_bit(op_setting_find("session-dir"));

	OP_TRY(op_settings_init(settings, err));
	if (use == IGNORES)
		return 0;
	call->changed = use >= STORES && given;
	if (!arguments->no_daemonrc && (use != FINDS_SESSION || !named)) {
		const op_setting_set unused = use == FINDS_SESSION ? all_but_directories() : given;

		OP_TRY(op_daemonrc_open(call->changed, err, &call->daemonrc));
		OP_TRY(op_daemonrc_load(call->daemonrc, unused, err, settings));
	}
	const char *old_dir = settings->session_dir;

	if (settings->running_session_dir && daemon_runs_in(settings->running_session_dir))
		old_dir = settings->running_session_dir;
	OP_TRY(op_setting_options_apply(&arguments->settings, err, settings));
	if (arguments->no_daemonrc)
		old_dir = settings->session_dir;
	if (use >= STORES)
		OP_TRY(op_settings_check(settings, given, &op_stderr_notices, err));
	choose_session(call, use, named, old_dir);
	return 0;
}

int main(int argc, char **argv)
{
	OP_AUTO(arguments_deinit) struct arguments arguments = { 0 };
	struct op_error err = { 0 };

	/* Buffer by lines, so that stdout and stderr keep their order in a shared log. */
	setvbuf(stdout, NULL, _IOLBF, 0);
	int result = parse_arguments(argc, argv, &err, &arguments);

	if (result == 0)
		result = prepare(&arguments, &err);
	if (result == 0)
		result = arguments.action->run(&arguments.call, &err);
	return op_finish_output(result < 0 ? op_print_error(&err) : 0);
}
