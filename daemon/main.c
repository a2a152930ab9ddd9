// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * oprofiled records the whole system, and takes opcontrol's requests. daemon.h declares what this
 * file shares with the others.
 */
#include <fcntl.h>
#include <stdio.h>

#include "daemon/daemon.h"
#include "libcli/messages.h"
#include "libcli/setting_options.h"
#include "libcli/signals.h"
#include "libcontrol/settings/file.h"
#include "libutil/cleanup.h"

enum { OPTION_PAUSED = 1, OPTION_NO_DAEMONRC, OPTION_READY_FD, OPTION_VERBOSE };

struct arguments {
	struct daemon *daemon;
	struct op_setting_options settings;
	struct op_command_line line;
	bool paused, no_daemonrc;
};

static void arguments_deinit(struct arguments *arguments)
{
	op_setting_options_deinit(&arguments->settings);
	op_command_line_deinit(&arguments->line);
}

static int take_option(void *context, int option, const char *value, struct op_error *err)
{
	struct arguments *arguments = context;
	uint64_t fd;

	switch (option) {
	case OPTION_PAUSED:
		arguments->paused = true;
		return 0;
	case OPTION_NO_DAEMONRC:
		arguments->no_daemonrc = true;
		return 0;
	case OPTION_READY_FD:
		OP_TRY(op_option_number("--ready-fd", value, STDERR_FILENO + 1, INT_MAX, err, &fd));
		if (fcntl((int)fd, F_SETFD, FD_CLOEXEC) < 0)
			return op_fail_errno(err, "cannot use --ready-fd=%s", value);
		arguments->daemon->waiting = (int)fd;
		return 0;
	case OPTION_VERBOSE:
		arguments->daemon->verbose = true;
		return op_option_daemon_verbose(value, err);
	default:
		return op_setting_options_take(&arguments->settings, option, value, err);
	}
}

static int parse_arguments(int argc, char **argv, struct op_error *err, struct arguments *arguments)
{
	OP_TRY(op_setting_options_init(&arguments->settings, err));
	static const struct poptOption other_options[] = {
		{ "paused", 0, POPT_ARG_NONE, NULL, OPTION_PAUSED,
		  "do not sample until opcontrol --start", NULL },
		{ "no-daemonrc", 0, POPT_ARG_NONE, NULL, OPTION_NO_DAEMONRC,
		  "ignore the stored settings", NULL },
		{ "verbose", 'V', POPT_ARG_STRING | POPT_ARGFLAG_OPTIONAL, NULL, OPTION_VERBOSE,
		  "log every request, and the counts after it", "LIST" },
		{ "ready-fd", 0, POPT_ARG_STRING | POPT_ARGFLAG_DOC_HIDDEN, NULL, OPTION_READY_FD,
		  "where opcontrol waits for the start", "FD" },
		OP_STANDARD_OPTIONS('?', 0),
		POPT_TABLEEND,
	};
	const struct poptOption options[] = {
		OP_COMMON_SETTINGS(&arguments->settings, "Common settings, for this run only:"),
		OP_OTHER_SETTINGS(&arguments->settings),
		OP_INCLUDE_OPTIONS(other_options, "Other options:"),
		POPT_TABLEEND,
	};
	const struct op_command command = {
		.synopsis = "[OPTION...] [SETTING...]",
		.summary = "Profile the whole system in the foreground, until it is told to stop.",
		.example = "  oprofiled --session-dir=/var/lib/oprofile --frequency=99",
		.options = options,
		.take_option = take_option,
	};
	int result = op_command_parse(&command, argc, argv, arguments, err, &arguments->line);

	if (result == 0 && arguments->line.words.len)
		return op_hint(err,
			       op_fail(err, EINVAL, "\"%s\" is not an option",
				       arguments->line.words.items[0]),
			       "To profile one command, use operf.");
	return result;
}

static int load_settings(const struct arguments *arguments, struct op_error *err,
			 struct op_settings *settings)
{
	OP_AUTO(op_daemonrc_close_at) struct op_daemonrc *file = NULL;

	OP_TRY(op_settings_init(settings, err));
	if (!arguments->no_daemonrc) {
		OP_TRY(op_daemonrc_open(false, err, &file));
		OP_TRY(op_daemonrc_load(file, arguments->settings.given_set, err, settings));
	}
	OP_TRY(op_setting_options_apply(&arguments->settings, err, settings));
	return op_settings_check(settings, 0, NULL, err);
}

static void post_notice(void *context, const struct op_error *notice)
{
	struct daemon *daemon = context;

	op_log_error(&daemon->log, notice);
	if (daemon->waiting >= 0)
		op_reply_add(&daemon->reply, OP_REPLY_NOTICE, notice->message, notice->hint);
	else
		op_print_error(notice);
}

static void announce(struct daemon *daemon, const char *text, const char *more)
{
	char line[256];

	snprintf(line, sizeof(line), "%s%s", text, more);
	op_log_printf(&daemon->log, "%s", line);
	if (daemon->waiting >= 0)
		op_reply_add(&daemon->reply, OP_REPLY_OUTPUT, line, NULL);
	else
		op_print_note("%s", line);
}

/** The events are opened first, so that nothing is left on disk if the kernel refuses them. */
static int start_up(struct daemon *daemon, bool paused, struct op_error *err)
{
	struct op_recorder_options *options = &daemon->plan.options;

	OP_TRY(daemon->signals = op_watch_signals(0, err));
	OP_TRY(op_plan_init(&daemon->plan, &daemon->settings, OP_SCOPE_SYSTEM, err));
	options->max_size = daemon->settings.max_size; /* only the daemon limits a session's size */
	options->max_rss = op_settings_max_rss(&daemon->settings);
	options->notices = (struct op_notices){ post_notice, daemon };
	op_log_printf(&daemon->log, "oprofiled (" PACKAGE_STRING ") starts, pid %d", (int)getpid());
	OP_TRY(op_recorder_create(options, err, &daemon->recorder));
	OP_TRY(op_session_lock(options->session_dir, OP_PATH_UNSWAPPABLE, err, &daemon->lock));
	OP_TRY(daemon->listener = op_control_listen(options->session_dir, &daemon->lock, err));
	OP_TRY(op_recorder_open_session(daemon->recorder, daemon->lock.directory, err));
	OP_TRY(op_log_open(&daemon->log, &daemon->lock, "oprofiled.log", options, err));
	if (!paused)
		OP_TRY(op_recorder_start(daemon->recorder, err));

	if (daemon->plan.default_event)
		announce(daemon, "Using default event: ", daemon->plan.events[0].name);
	announce(daemon, "Daemon started.", "");
	if (daemon->waiting >= 0)
		op_reply_send(daemon->waiting, &daemon->reply, 0, NULL);
	else
		daemon_notify_manager(daemon, "READY=1");
	op_buffer_deinit(&daemon->reply);
	op_close_at(&daemon->waiting);
	return 0;
}

static int run(struct daemon *daemon, int argc, char **argv, struct op_error *err)
{
	OP_AUTO(arguments_deinit) struct arguments arguments = { .daemon = daemon };
	int result = parse_arguments(argc, argv, err, &arguments);

	if (result)
		return result;
	OP_TRY(load_settings(&arguments, err, &daemon->settings));
	OP_TRY(start_up(daemon, arguments.paused, err));
	result = daemon_serve(daemon, err);
	if (result < 0)
		op_log_error(&daemon->log, err);
	daemon_log_status(daemon);
	op_log_printf(&daemon->log, "Daemon stopped.");
	return result;
}

static void release(struct daemon *daemon)
{
	if (daemon->recorder)
		op_recorder_destroy(daemon->recorder);
	op_log_close(&daemon->log);
	op_control_unlisten(&daemon->lock, &daemon->listener);
	op_session_unlock(&daemon->lock);
	op_close_at(&daemon->signals);
	op_plan_deinit(&daemon->plan);
	op_settings_deinit(&daemon->settings);
}

int main(int argc, char **argv)
{
	struct daemon daemon = { .lock = OP_NO_SESSION_LOCK,
				 .log = OP_UNOPENED_LOG,
				 .listener = -1,
				 .signals = -1,
				 .waiting = -1 };
	struct op_error err = { 0 };
	int result = run(&daemon, argc, argv, &err);

	release(&daemon);
	/*
	 * The connection stays open until exit, so its closing tells the client the daemon is gone.
	 */
	if (daemon.waiting >= 0)
		op_reply_send(daemon.waiting, &daemon.reply, result, &err);
	op_buffer_deinit(&daemon.reply);
	return result < 0 ? op_print_error(&err) : op_finish_output(0);
}
