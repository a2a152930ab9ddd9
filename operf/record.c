// SPDX-License-Identifier: GPL-2.0-or-later
#include "operf/record.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/timerfd.h>

#include "libcli/child.h"
#include "libcli/coverage.h"
#include "libcli/messages.h"
#include "libcli/recording_scope.h"
#include "libcli/signals.h"
#include "libcollect/labels/regions.h"
#include "libcontrol/session_log.h"
#include "libcontrol/settings/data_events.h"
#include "libcontrol/settings/plan.h"
#include "libformat/session/session.h"
#include "libmachine/process_sets.h"
#include "libutil/cleanup.h"
#include "operf/dump_server.h"
#include "operf/keep_binaries.h"
#include "operf/published_names.h"

/* The old `previous` session is kept under this name until the new recording has started. */
#define DISPLACED_SESSION "previous.displaced-by-operf"

struct recording {
	const struct job *job;
	struct op_child command;
	struct op_command_scope scope;
	struct op_plan plan;
	struct op_recorder *recorder;
	struct op_session_lock lock;
	struct dump_server dumps;
	struct op_log log;
	op_ids pids; /* the job's, and their descendants */
	int signals;
	int deadline; /* a timer for the job's duration, or -1 */
	bool timed_out;
	bool rotated; /* the last profile has become `previous` */
	bool displaced; /* the old `previous` has become DISPLACED_SESSION */
};

static void recording_deinit(struct recording *recording)
{
	if (recording->recorder)
		op_recorder_destroy(recording->recorder);
	op_child_deinit(&recording->command);
	op_command_cgroup_leave(&recording->scope.cgroup);
	op_log_close(&recording->log);
	dump_server_close(&recording->dumps);
	op_session_unlock(&recording->lock);
	op_close_at(&recording->signals);
	op_close_at(&recording->deadline);
	op_array_deinit(&recording->pids);
	op_regions_destroy(recording->plan.options.regions);
	op_plan_deinit(&recording->plan);
}

static void post_notice(void *context, const struct op_error *notice)
{
	op_log_error(context, notice);
	op_print_error(notice);
}

/* ---- Before recording ---- */

static int rename_session(const struct recording *recording, const char *from, const char *to,
			  struct op_error *err)
{
	return op_store_rename_at(recording->lock.directory, recording->plan.options.session_dir,
				  from, to, err);
}

static int remove_session(const struct recording *recording, const char *name, struct op_error *err)
{
	return op_store_remove_at(recording->lock.directory, recording->plan.options.session_dir,
				  name, err);
}

static int displace_previous(struct recording *recording, struct op_error *err)
{
	OP_TRY(remove_session(recording, DISPLACED_SESSION, err));
	int result = rename_session(recording, OP_PREVIOUS_SESSION, DISPLACED_SESSION, err);

	recording->displaced = result == 0;
	/* An empty session, or a link, cannot be renamed and holds nothing to keep. */
	return result == -ENOENT || result == -ENOTDIR ?
		       remove_session(recording, OP_PREVIOUS_SESSION, err) :
		       result;
}

/** Rename `current` to `previous`, unless it is empty and would replace a real profile. */
static int rotate(struct recording *recording, struct op_error *err)
{
	int result = rename_session(recording, OP_CURRENT_SESSION, OP_PREVIOUS_SESSION, err);

	if (result == -EEXIST) {
		OP_TRY(displace_previous(recording, err));
		result = rename_session(recording, OP_CURRENT_SESSION, OP_PREVIOUS_SESSION, err);
	}
	recording->rotated = result == 0;
	return result == -ENOENT ? 0 : result;
}

static int prepare_command(struct recording *recording, struct op_error *err)
{
	const struct job *job = recording->job;
	struct op_regions **regions = &recording->plan.options.regions;
	int result = op_regions_create(job->region, (uint32_t)job->skip_first, err, regions);

	if (result == 0)
		result = op_regions_announce(*regions, err);
	/* Failing to set up regions matters only with --region, since most programs have none. */
	if (job->region)
		OP_TRY(result);
	recording->plan.options.command = job->command;
	recording->plan.options.command_path = recording->command.path;
	return op_child_prepare(&recording->command, job->command, err);
}

static int prepare_processes(struct recording *recording, struct op_error *err)
{
	struct op_recorder_options *options = &recording->plan.options;
	op_ids *pids = &recording->pids;

	for (size_t i = 0; i < recording->job->pids.len; i++) {
		if (!op_array_push(pids, recording->job->pids.items[i]))
			return op_fail_memory(err);
	}
	OP_TRY(op_add_descendants(pids, &options->notices, err));
	op_scope_set_processes(options, pids);
	return 0;
}

/* A runtime that publishes its own names keeps them, unless --runtimes asks for it. */
static void leave_publishers_unread(struct recording *recording)
{
	const struct job *job = recording->job;

	if (job->settings.runtimes != OP_RUNTIMES_AUTO || job->scope == OP_SCOPE_SYSTEM)
		return;
	recording->plan.options.runtimes &=
		~(job->command ? publishers_in_command(job->command, !job->duration) :
				 publishers_in_processes(&recording->pids));
}

/*
 * Under sudo, give a new session directory to the user who asked for it. Root gives the files that
 * it makes in there to the directory's owner.
 */
static int make_directory_for_sudo_user(const char *path, enum op_path_rule rule,
					struct op_error *err)
{
	const uid_t user = op_sudo_id("SUDO_UID");

	if (user == (uid_t)-1 || access(path, F_OK) == 0)
		return 0;
	OP_AUTO_CLOSE int directory = op_open_safe_directory(path, rule, NULL);

	/* Locking the directory will fail too, and say why. FAT has no owners, and gives EPERM. */
	if (directory >= 0 && fchown(directory, user, op_sudo_id("SUDO_GID")) < 0 && errno != EPERM)
		return op_fail_errno(err, "cannot give %s to uid %u", path, (unsigned int)user);
	return 0;
}

/** Do every step that can be refused before making any change to the stored profiles. */
static int prepare(struct recording *recording, struct op_error *err)
{
	const struct job *job = recording->job;
	struct op_recorder_options *options = &recording->plan.options;

	OP_TRY(op_plan_init(&recording->plan, &job->settings, job->scope, err));
	if (job->data_addresses)
		OP_TRY(op_plan_data_addresses(&recording->plan, err));
	for (size_t i = 0; job->scope != OP_SCOPE_SYSTEM && i < options->event_count; i++) {
		if (options->events[i].off_cpu)
			options->stack_depth = OP_FOREGROUND_STACK_DEPTH;
	}
	/* Fork first: the command gets the signal handling and the limits that operf was given. */
	if (job->scope == OP_SCOPE_COMMAND)
		OP_TRY(prepare_command(recording, err));
	else if (job->command)
		OP_TRY(op_child_prepare(&recording->command, job->command, err));
	OP_TRY(recording->signals = op_watch_signals(recording->command.pid ? SIGCHLD : 0, err));
	options->pid = job->scope == OP_SCOPE_COMMAND ? recording->command.pid : 0;
	options->notices = (struct op_notices){ post_notice, &recording->log };
	if (job->scope == OP_SCOPE_PROCESS)
		OP_TRY(prepare_processes(recording, err));
	leave_publishers_unread(recording);
	op_log_printf(&recording->log, "operf (" PACKAGE_STRING ") starts, pid %d", (int)getpid());
	OP_TRY(job->per_task ? op_recorder_create(options, err, &recording->recorder) :
			       op_scope_create_recorder(&recording->scope, options, err,
							&recording->recorder));
	const enum op_path_rule rule =
		job->scope == OP_SCOPE_SYSTEM ? OP_PATH_UNSWAPPABLE : OP_PATH_OWN_LINKS;

	OP_TRY(make_directory_for_sudo_user(options->session_dir, rule, err));
	OP_TRY(op_session_lock(options->session_dir, rule, err, &recording->lock));
	if (!job->append)
		OP_TRY(rotate(recording, err));
	OP_TRY(op_recorder_open_session(recording->recorder, recording->lock.directory, err));
	dump_server_open(&recording->dumps, options->session_dir, &recording->lock);
	if (op_log_open(&recording->log, &recording->lock, "operf.log", options, err) < 0)
		op_print_error(err);
	return 0;
}

static int set_deadline(struct recording *recording, struct op_error *err)
{
	const int64_t duration = recording->job->duration;
	const struct itimerspec when = { .it_value = { (time_t)(duration / OP_NS_PER_SECOND),
						       (long)(duration % OP_NS_PER_SECOND) } };

	recording->deadline = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (recording->deadline < 0 || timerfd_settime(recording->deadline, 0, &when, NULL) < 0)
		return op_fail_errno(err, "cannot set a timer for --duration");
	return 0;
}

static int start(struct recording *recording, struct op_error *err)
{
	OP_TRY(op_recorder_start(recording->recorder, err));
	if (recording->job->duration)
		OP_TRY(set_deadline(recording, err));
	if (recording->plan.default_event)
		op_print_note("Using default event: %s", recording->plan.events[0].name);
	if (!recording->command.pid)
		op_print_note("operf: Press Ctrl-C or run 'kill -SIGINT %d' to stop profiling",
			      (int)getpid());
	op_print_note("operf: Profiler started");
	return recording->command.pid ? op_child_release(&recording->command, err) : 0;
}

/** After a failure that took no samples, put the stored profiles back where they were. */
static void undo_rotation(struct recording *recording)
{
	op_recorder_destroy(OP_TAKE(recording->recorder));
	if (recording->rotated &&
	    (remove_session(recording, OP_CURRENT_SESSION, NULL) < 0 ||
	     rename_session(recording, OP_PREVIOUS_SESSION, OP_CURRENT_SESSION, NULL) < 0))
		op_print_note("operf: the last profile is now session:" OP_PREVIOUS_SESSION);
	if (recording->displaced &&
	    rename_session(recording, DISPLACED_SESSION, OP_PREVIOUS_SESSION, NULL) < 0)
		op_print_note(
			"operf: the profile before the last is now session:" DISPLACED_SESSION);
}

/* ---- While recording ---- */

/** Handle one signal. Returns 1 if the recording is over. */
static int take_signal(struct recording *recording, struct op_error *err)
{
	struct op_child *command = &recording->command;
	struct signalfd_siginfo signal;

	OP_TRY(op_next_signal(recording->signals, err, &signal));
	if (op_child_has_ended(command))
		return 1;
	if (signal.ssi_signo == SIGCHLD)
		return 0;
	if (!op_child_interrupt(command, &signal))
		return 1;
	/*
	 * Flush now, since the command may be slow to exit and a SIGKILL may follow. The final
	 * flush reports any error.
	 */
	op_recorder_flush(recording->recorder, NULL);
	return 0;
}

/** End the sampling, and ask a command to end. Returns 1 if there is nothing more to wait for. */
static int time_out(struct recording *recording, struct op_error *err)
{
	const struct signalfd_siginfo terminate = { .ssi_signo = SIGTERM };

	op_close_at(&recording->deadline);
	if (!recording->command.pid || op_child_has_ended(&recording->command))
		return 1;
	OP_TRY(op_recorder_pause(recording->recorder, err));
	recording->timed_out = !recording->command.interrupted;
	if (recording->timed_out)
		op_child_interrupt(&recording->command, &terminate);
	return 0;
}

static int collect(struct recording *recording, struct op_error *err)
{
	bool scope_ended = false;

	for (;;) {
		struct pollfd fds[2 + DUMP_SERVER_FDS] = {
			{ .fd = recording->signals, .events = POLLIN },
			{ .fd = recording->deadline, .events = POLLIN }
		};

		dump_server_watch(&recording->dumps, &fds[2]);
		if (!scope_ended) {
			int result =
				op_recorder_run(recording->recorder, fds, OP_COUNT_OF(fds), err);

			OP_TRY(result);
			scope_ended = result == 1;
		}
		/*
		 * A command can outlive its events: the kernel ends them when it runs a setuid
		 * program.
		 */
		if (scope_ended && op_child_has_ended(&recording->command))
			return 0;
		if (scope_ended && poll(fds, OP_COUNT_OF(fds), -1) < 0)
			continue;
		dump_server_serve(&recording->dumps, &fds[2], recording->recorder);
		if (!fds[0].revents && !fds[1].revents)
			continue;
		int over = fds[1].revents ? time_out(recording, err) : take_signal(recording, err);

		if (over)
			return OP_MIN(over, 0);
	}
}

/* ---- After recording ---- */

static void summarise(struct recording *recording)
{
	const struct op_recorder_options *options = &recording->plan.options;
	const struct op_recorder_status status = op_recorder_status(recording->recorder);
	const struct op_accounting_text accounting = op_format_accounting(&status);

	op_log_printf(&recording->log, "samples: %s", accounting.text);
	op_print_note("Profiling done.");
	op_print_note("Samples: %s", accounting.text);
	if (options->regions)
		op_regions_review(options->regions, &options->notices);
	if (options->scope == OP_SCOPE_COMMAND && options->cgroup_count)
		op_warn_of_escapes(&recording->scope.cgroup, recording->command.cpu_seconds,
				   &options->notices);
	else if (options->scope != OP_SCOPE_SYSTEM)
		op_warn_of_short_tasks(&status, &options->notices);
	if (options->scope != OP_SCOPE_SYSTEM && !options->cgroup_count)
		op_warn_of_privileged_programs(&status, &options->notices);
	if (recording->job->verbose)
		op_print_note("Backend %s: %" PRIu64
			      " flushes, %zu images, %s in %s/samples/" OP_CURRENT_SESSION,
			      status.backend, status.flushes, status.images,
			      op_format_size(status.session_bytes).text, options->session_dir);
}

int record(const struct job *job, struct op_error *err)
{
	OP_AUTO(recording_deinit) struct recording recording = {
		.job = job,
		.command = OP_NO_CHILD,
		.lock = OP_NO_SESSION_LOCK,
		.dumps = NO_DUMP_SERVER,
		.log = OP_UNOPENED_LOG,
		.signals = -1,
		.deadline = -1,
	};
	int result = prepare(&recording, err);

	if (result == 0)
		result = start(&recording, err);
	if (result < 0) {
		undo_rotation(&recording);
		return result;
	}
	result = collect(&recording, err);
	int saved = op_recorder_pause(recording.recorder, result < 0 ? NULL : err);

	dump_server_close(&recording.dumps);
	/*
	 * Delete the displaced session only now, since the rings could overflow during a slow
	 * deletion. If this fails, the next run of operf reports why.
	 */
	if (recording.displaced)
		remove_session(&recording, DISPLACED_SESSION, NULL);
	if (result < 0 || saved < 0) {
		op_log_error(&recording.log, err);
		return result < 0 ? result : saved;
	}
	summarise(&recording);
	if (job->keep_binaries)
		OP_TRY(keep_binaries(&recording.lock, &recording.plan.options, err));
	/* A command that operf itself has ended did not fail. */
	if (recording.timed_out && recording.command.status == OP_SIGNAL_STATUS_BASE + SIGTERM)
		return 0;
	return recording.command.status;
}
