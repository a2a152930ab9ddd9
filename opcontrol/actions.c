// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/actions.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>

#include "libcli/event_list.h"
#include "libcli/messages.h"
#include "libcollect/recorder/recorder.h"
#include "libcontrol/driver_module.h"
#include "libformat/session/session.h"
#include "libformat/session/store.h"
#include "libmachine/perf_open.h"
#include "libutil/cleanup.h"
#include "libutil/escape.h"
#include "opcontrol/launch.h"

static void print_item(OP_UNUSED void *context, enum op_reply_kind kind, const char *text,
		       const char *hint)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer line = { 0 };

	if (kind == OP_REPLY_OUTPUT) {
		op_escape_text(&line, text);
		puts(op_buffer_text(&line));
	} else if (kind == OP_REPLY_NOTE) {
		op_print_note("%s", text);
	} else {
		op_notify(&op_stderr_notices, hint, "%s", text);
	}
}

const struct op_reply_reader print_reply = { .take = print_item };

static int ask(const struct call *call, const char *verb, struct op_error *err)
{
	return op_control_call(call->session_dir, verb, call->argument, &print_reply, err);
}

bool daemon_runs_in(const char *session_dir)
{
	return op_control_call(session_dir, OP_REQUEST_SETTINGS, NULL, NULL, NULL) == 0;
}

/* ---- Settings ---- */

/** Profiling matters more than remembering its settings, so a failure is only a warning. */
static bool store_after_start(struct call *call)
{
	struct op_error problem = { 0 };

	if (!call->changed || !call->daemonrc)
		return !call->changed;
	if (op_daemonrc_store(call->daemonrc, &call->settings, &problem) == 0)
		return true;
	op_notify(&op_stderr_notices,
		  call->stored_session ? "With --no-daemonrc, opcontrol does not try." :
					 "Give later calls of opcontrol the same --session-dir.",
		  "the settings are not stored: %s", problem.message);
	return false;
}

struct comparison {
	op_strings stored;
	size_t matched;
	bool differs;
};

static void compare_item(void *context, OP_UNUSED enum op_reply_kind kind, const char *text,
			 OP_UNUSED const char *hint)
{
	struct comparison *comparison = context;

	if (comparison->matched < comparison->stored.len &&
	    !strcmp(text, comparison->stored.items[comparison->matched]))
		comparison->matched++;
	else
		comparison->differs = true;
}

/** Print a note if a running daemon's settings differ from the call's. */
static int mention_pending_settings(const struct call *call, bool are_stored, struct op_error *err)
{
	OP_AUTO(op_arena_deinit) struct op_arena arena = { 0 };
	OP_AUTO(op_array_deinit_at) op_strings stored = { 0 };

	OP_TRY(op_settings_arguments(&call->settings, &arena, &stored, err));
	struct comparison comparison = { .stored = stored };
	const struct op_reply_reader reader = { compare_item, &comparison };

	if (op_control_call(call->session_dir, OP_REQUEST_SETTINGS, NULL, &reader, NULL) == 0 &&
	    (comparison.differs || comparison.matched < stored.len))
		op_notify(&op_stderr_notices,
			  are_stored ?
				  "The stored ones apply after opcontrol --shutdown and --start." :
				  "Give the new ones again after opcontrol --shutdown.",
			  "the running daemon keeps the settings that it started with");
	return 0;
}

int action_setup(struct call *call, struct op_error *err)
{
	OP_TRY(op_daemonrc_store(call->daemonrc, &call->settings, err));
	return mention_pending_settings(call, true, err);
}

/* ---- Starting and stopping the daemon ---- */

static int check_perf_event(struct op_error *err)
{
	struct op_event_spec timer;

	OP_TRY(op_event_parse("TIMER", err, &timer));
	struct perf_event_attr attr = op_perf_attr(&timer);
	OP_AUTO_CLOSE int fd = op_perf_open(&attr, -1, sched_getcpu());

	if (fd < 0)
		return op_perf_explain(errno, "sample", timer.name, -1, err);
	op_print_note("Using the kernel's perf_event interface, which works here.");
	return 0;
}

int action_init(struct call *call, struct op_error *err)
{
	if (call->settings.backend.index == OP_BACKEND_PERF)
		return check_perf_event(err);
	if (op_driver_load(err) == 0) {
		op_print_note("The driver is loaded.");
		return 0;
	}
	if (call->settings.backend.index == OP_BACKEND_DRIVER)
		return op_hint(err, -ENOENT,
			       "Build and install opsample.ko, or use --backend=auto.");
	op_print_error(err);
	return check_perf_event(err);
}

static int join_daemon(struct call *call, bool paused, struct op_error *err)
{
	OP_TRY(op_control_call(call->session_dir, paused ? OP_REQUEST_SETTINGS : OP_REQUEST_START,
			       NULL, NULL, err));
	if (paused)
		op_print_note("Daemon already running");
	if (call->verbose)
		op_print_note("--verbose applies only to a daemon that is not running yet.");
	if (op_daemonrc_is_empty(call->daemonrc) && !call->changed)
		return 0;
	return mention_pending_settings(call, store_after_start(call), err);
}

/** The settings are stored last, so that they are not kept if the daemon refuses them. */
static int start(struct call *call, bool paused, struct op_error *err)
{
	int result = join_daemon(call, paused, err);

	if (result != -ENOTCONN)
		return result;
	result = launch_daemon(&call->settings, paused, call->verbose, &print_reply, err);
	/* another opcontrol started it */
	if (result == -EBUSY && daemon_runs_in(call->session_dir))
		return join_daemon(call, paused, err);
	OP_TRY(result);
	store_after_start(call);
	return 0;
}

int action_start_daemon(struct call *call, struct op_error *err)
{
	return start(call, true, err);
}

int action_start(struct call *call, struct op_error *err)
{
	OP_TRY(start(call, false, err));
	puts("Profiler running.");
	return 0;
}

int action_dump(struct call *call, struct op_error *err)
{
	return ask(call, OP_REQUEST_DUMP, err);
}

/** Send a stop or shutdown request. It is not an error if no daemon is running. */
static int halt(const struct call *call, const char *verb, const char *done, struct op_error *err)
{
	int result = ask(call, verb, err);

	/*
	 * A daemon that another opcontrol is shutting down closes its accepted connections and then
	 * its queued ones, so the request may fail twice.
	 */
	for (int tries = 0; result == -EPIPE && tries < 2; tries++) {
		const int again = ask(call, verb, &(struct op_error){ 0 });

		if (again == 0 || (again == -ENOTCONN && !op_control_has_socket(call->session_dir)))
			result = again;
	}
	if (result == -ENOTCONN) {
		op_print_note("Daemon not running");
		return 0;
	}
	if (result == 0)
		puts(done);
	return result;
}

int action_stop(struct call *call, struct op_error *err)
{
	return halt(call, OP_REQUEST_STOP, "Stopping profiling.", err);
}

int action_shutdown(struct call *call, struct op_error *err)
{
	return halt(call, OP_REQUEST_SHUTDOWN, "Stopping profiling.\nKilling daemon.", err);
}

int action_deinit(struct call *call, struct op_error *err)
{
	OP_TRY(action_shutdown(call, err));
	return op_driver_unload(err);
}

/* ---- The session ---- */

/**
 * Send @verb to the daemon. If none is running, return 1 with @lock held, so that none can start
 * while the caller does the work itself.
 */
static int delegate_or_lock(const struct call *call, const char *verb, struct op_error *err,
			    struct op_session_lock *lock)
{
	int result = ask(call, verb, err);

	if (result == 0)
		puts("Signalling daemon... done");
	if (result != -ENOTCONN)
		return result;
	if (access(call->session_dir, F_OK) == 0)
		OP_TRY(op_session_lock(call->session_dir, OP_PATH_OWN_LINKS, err, lock));
	return 1;
}

int action_reset(struct call *call, struct op_error *err)
{
	OP_AUTO(op_session_unlock) struct op_session_lock lock = OP_NO_SESSION_LOCK;
	int result = delegate_or_lock(call, OP_REQUEST_RESET, err, &lock);

	return result == 1 ? op_store_remove_at(lock.directory, call->session_dir,
						OP_CURRENT_SESSION, err) :
			     result;
}

int action_save(struct call *call, struct op_error *err)
{
	OP_AUTO(op_session_unlock) struct op_session_lock lock = OP_NO_SESSION_LOCK;
	int result = delegate_or_lock(call, OP_REQUEST_SAVE, err, &lock);

	if (result == 1)
		result = op_store_rename_at(lock.directory, call->session_dir, OP_CURRENT_SESSION,
					    call->argument, err);
	if (result == 0 && !strcmp(call->argument, "previous"))
		op_print_note("The next operf in %s will replace the session previous.",
			      call->session_dir);
	if (result != -ENOENT)
		return result;
	op_print_note("No samples to save in %s.", call->session_dir);
	return 0;
}

/* ---- Status and lists ---- */

int action_status(struct call *call, struct op_error *err)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer text = { 0 };
	int result = ask(call, OP_REQUEST_STATUS, err);

	if (result == 0 && call->stored_session && !op_daemonrc_is_empty(call->daemonrc))
		return mention_pending_settings(call, true, err);
	if (result != -ENOTCONN)
		return result;
	op_settings_describe(&call->settings, &text);
	printf("Daemon not running\n%s", op_buffer_text(&text));
	return text.failed ? op_fail_memory(err) : 0;
}

int action_list_events(OP_UNUSED struct call *call, struct op_error *err)
{
	return op_print_events(OP_EVENTS_THAT_WORK, err);
}
