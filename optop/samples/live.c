// SPDX-License-Identifier: GPL-2.0-or-later
#include "optop/samples/live.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/timerfd.h>

#include "libcli/coverage.h"
#include "libcli/messages.h"
#include "libcli/recording_scope.h"
#include "libcli/signals.h"
#include "libcontrol/settings/plan.h"
#include "libmachine/process_sets.h"
#include "libprofile/load.h"
#include "optop/samples/command.h"
#include "optop/samples/recent.h"
#include "optop/samples/save.h"

#define FIRST_DELAY (500 * OP_NS_PER_MS)

struct live {
	struct source source;
	struct live_job *job;
	struct op_profile_options options;
	struct command command;
	struct op_command_scope scope;
	struct op_plan plan;
	struct op_recorder *recorder;
	struct recent recent;
	int timer; /* for the flushes */
	bool scope_ended; /* every task that has events has ended */
	bool warned_of_tasks;
};

static struct live *live_of(struct source *source)
{
	return OP_CONTAINER_OF(source, struct live, source);
}

/* ---- Starting ---- */

static int plan(struct live *live, enum op_scope scope, struct op_error *err)
{
	struct op_recorder_options *options = &live->plan.options;

	op_plan_deinit(&live->plan);
	OP_TRY(op_plan_init(&live->plan, &live->job->settings, scope, err));
	/* With pids in every series, each process has its own functions, and not only a total. */
	options->separate = OP_SEPARATE_LIB | OP_SEPARATE_KERNEL | OP_SEPARATE_THREAD;
	options->flush_interval = OP_MAX_FLUSH_INTERVAL;
	options->notices = op_stderr_notices;
	/* The driver serves one recorder at a time, so it is left for the daemon. */
	options->backend = OP_BACKEND_PERF;
	return 0;
}

static int create_recorder(struct live *live, struct op_error *err)
{
	struct op_recorder_options *options = &live->plan.options;

	if (live->job->per_task)
		return op_recorder_create(options, err, &live->recorder);
	return op_scope_create_recorder(&live->scope, options, err, &live->recorder);
}

static void add_words(struct op_buffer *title, const char *const *words, size_t count)
{
	for (size_t i = 0; i < count && words[i]; i++)
		op_buffer_printf(title, "%s%s", title->len ? " " : "", words[i]);
}

static int open_command(struct live *live, struct op_error *err)
{
	struct op_recorder_options *options = &live->plan.options;

	OP_TRY(plan(live, OP_SCOPE_COMMAND, err));
	options->pid = live->command.child.pid;
	options->command = live->job->command;
	options->command_path = live->command.child.path;
	add_words(&live->source.title, live->job->command, SIZE_MAX);
	return create_recorder(live, err);
}

static int open_processes(struct live *live, struct op_error *err)
{
	op_ids *pids = &live->job->pids;

	for (size_t i = 0; i < pids->len; i++)
		op_buffer_printf(&live->source.title, "%s%" PRIu32, i ? ", " : "pid ",
				 pids->items[i]);
	OP_TRY(plan(live, OP_SCOPE_PROCESS, err));
	OP_TRY(op_add_descendants(pids, &op_stderr_notices, err));
	op_scope_set_processes(&live->plan.options, pids);
	return create_recorder(live, err);
}

/* Where perf_event is blocked or absent, the driver may be there. If not, its error says less. */
static int open_system(struct live *live, struct op_error *err)
{
	const op_strings *cgroups = &live->job->settings.cgroups;

	op_buffer_printf(&live->source.title, cgroups->len ? "cgroup" : "the whole system");
	add_words(&live->source.title, cgroups->items, cgroups->len);
	OP_TRY(plan(live, OP_SCOPE_SYSTEM, err));
	const int result = create_recorder(live, err);

	if (result != -EACCES && result != -ENOSYS)
		return result;
	live->plan.options.backend = OP_BACKEND_DRIVER;
	return create_recorder(live, &(struct op_error){ 0 }) == 0 ? 0 : result;
}

/* This stands in for the whole system, whose refusal is in @err. */
static int open_own_processes(struct live *live, struct op_error *err)
{
	/* As for the whole system, no process's memory is read unless the user asked for that. */
	const unsigned int runtimes = live->plan.options.runtimes;
	op_ids *pids = &live->job->pids;

	OP_TRY(op_list_own_processes(err, pids));
	if (!pids->len)
		return -EACCES;
	OP_TRY(plan(live, OP_SCOPE_PROCESS, err));
	live->plan.options.runtimes = runtimes;
	op_scope_set_processes(&live->plan.options, pids);
	live->source.title.len = 0;
	op_buffer_printf(&live->source.title, "your own processes only");
	OP_TRY(create_recorder(live, err));
	op_notify(
		&op_stderr_notices,
		"They are those that run now, and whatever they start. Run as root, or grant CAP_PERFMON, for the whole system.",
		"only your own processes are shown: the whole system needs root");
	return 0;
}

static int open_scope(struct live *live, struct op_error *err)
{
	const struct live_job *job = live->job;

	if (job->pids.len)
		return open_processes(live, err);
	if (job->command && !job->system_wide)
		return open_command(live, err);
	const int result = open_system(live, err);

	return result == -EACCES && !job->system_wide ? open_own_processes(live, err) : result;
}

static struct timespec timespec_of(int64_t time)
{
	return (struct timespec){ (time_t)(time / OP_NS_PER_SECOND),
				  (long)(time % OP_NS_PER_SECOND) };
}

static int start(struct live *live, struct op_error *err)
{
	const struct live_job *job = live->job;
	const struct itimerspec pace = {
		.it_interval = timespec_of(job->delay),
		.it_value =
			timespec_of(job->has_screen ? OP_MIN(job->delay, FIRST_DELAY) : job->delay),
	};

	/* Fork first: the command gets the signal handling and the limits that optop was given. */
	if (job->command)
		OP_TRY(command_prepare(&live->command, job->command, job->has_screen, err));
	OP_TRY(live->source.signals = op_watch_signals(job->command ? SIGCHLD : 0, err));
	OP_TRY(open_scope(live, err));
	op_recorder_begin_run(live->recorder, &live->recent.output);
	OP_TRY(op_recorder_start(live->recorder, err));
	live->source.is_sampling = true;
	live->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (live->timer < 0 || timerfd_settime(live->timer, 0, &pace, NULL) < 0)
		return op_fail_errno(err, "cannot set a timer for --delay");
	return job->command ? op_child_release(&live->command.child, err) : 0;
}

/* ---- Sampling ---- */

static void post_coverage_warning(void *context, const struct op_error *notice)
{
	((struct live *)context)->warned_of_tasks = true;
	op_print_error(notice);
}

/* Tell, once, of the work that events on tasks miss. */
static void review_coverage(struct live *live)
{
	const struct op_recorder_options *options = &live->plan.options;
	const struct op_notices notices = { post_coverage_warning, live };

	if (options->scope == OP_SCOPE_SYSTEM || options->cgroup_count || live->warned_of_tasks)
		return;
	const struct op_recorder_status status = op_recorder_status(live->recorder);

	op_warn_of_short_tasks(&status, &notices);
	op_warn_of_privileged_programs(&status, &notices);
}

static int stop(struct live *live, struct op_error *err)
{
	if (!live->source.is_sampling)
		return 0;
	live->source.is_sampling = false;
	op_close_at(&live->timer);
	OP_TRY(op_recorder_pause(live->recorder, err));
	review_coverage(live);
	if (live->scope.cgroup.directory[0])
		op_warn_of_escapes(&live->scope.cgroup, live->command.child.cpu_seconds,
				   &op_stderr_notices);
	op_recorder_destroy(OP_TAKE(live->recorder));
	return 0;
}

static int flush(struct live *live, struct op_error *err)
{
	uint64_t expirations;

	if (read(live->timer, &expirations, sizeof(expirations)) < 0)
		return op_fail_errno(err, "cannot read the timer for --delay");
	OP_TRY(op_recorder_end_window(live->recorder, err));
	review_coverage(live);
	return 0;
}

/* A command can outlive its events: the kernel ends them when it runs a setuid program. */
static bool is_over(struct live *live)
{
	return live->job->command ? op_child_has_ended(&live->command.child) : live->scope_ended;
}

static int wait_for_samples(struct source *source, struct pollfd *fds, size_t count,
			    struct op_error *err)
{
	struct live *live = live_of(source);
	struct pollfd all[2 + MAX_SOURCE_WAIT_FDS] = {
		{ .fd = live->timer, .events = POLLIN },
		{ .fd = live->command.output, .events = POLLIN },
	};

	memcpy(&all[2], fds, count * sizeof(*fds));
	const int result = source->is_sampling && !live->scope_ended ?
				   op_recorder_run(live->recorder, all, 2 + count, err) :
				   source_poll(all, 2 + count, err);

	OP_TRY(result);
	memcpy(fds, &all[2], count * sizeof(*fds));
	live->scope_ended |= result == 1;
	if (all[1].revents)
		command_read_output(&live->command, &source->output);
	if (source->is_sampling && is_over(live))
		OP_TRY(stop(live, err));
	else if (all[0].revents)
		OP_TRY(flush(live, err));
	else
		return 0;
	return 1;
}

static int finish(struct source *source, const struct signalfd_siginfo *signal,
		  struct op_error *err)
{
	struct live *live = live_of(source);

	OP_TRY(stop(live, err));
	return command_end(&live->command, signal, source->signals, &source->output, err);
}

/* ---- Reading ---- */

static int load(struct source *source, const struct load_request *request, struct op_error *err,
		struct op_profile **ret)
{
	struct recent_input view = recent_read(&live_of(source)->recent, request->span);
	struct op_input *input = &view.input;

	source_set_options(request, source->loaded);
	return op_profile_load(&input, 1, source->loaded, err, ret);
}

static bool list_intervals(struct source *source, const char *event, intervals *list)
{
	return recent_list_intervals(&live_of(source)->recent, event, list);
}

static void hold(struct source *source, struct op_span span)
{
	live_of(source)->recent.held = span;
}

static int save(struct source *source, const char *path, struct op_error *err)
{
	struct live *live = live_of(source);
	struct recent_input view = recent_read(&live->recent, OP_ALL_TIME);

	OP_TRY(save_archive(&view.input, path, live->plan.options.access.restricted, err));
	if (live->recent.forgotten)
		op_notify(&op_stderr_notices, "operf keeps a recording of any length.",
			  "%s has only the %zu intervals that were still in memory", path,
			  live->recent.flushes.len);
	return 0;
}

static void close_live(struct source *source)
{
	struct live *live = live_of(source);

	op_recorder_destroy(live->recorder);
	command_deinit(&live->command);
	op_command_cgroup_leave(&live->scope.cgroup);
	op_close_at(&live->timer);
	recent_deinit(&live->recent);
	op_plan_deinit(&live->plan);
	free(live);
}

int live_source_open(struct live_job *job, const struct op_profile_options *options,
		     struct op_error *err, struct source **ret)
{
	struct live *live = calloc(1, sizeof(*live));

	if (!live)
		return op_fail_memory(err);
	*live = (struct live){
		.source = { .loaded = &live->options,
			    .signals = -1,
			    .load = load,
			    .list_intervals = list_intervals,
			    .wait = wait_for_samples,
			    .close = close_live,
			    .hold = hold,
			    .save = save,
			    .finish = finish },
		.job = job,
		.options = *options,
		.command = NO_COMMAND,
		.timer = -1,
	};
	/*
	 * The recorder has read the names. Opening every binary at each refresh would add little.
	 */
	live->options.finder = NULL;
	recent_init(&live->recent);
	*ret = &live->source;
	return start(live, err);
}
