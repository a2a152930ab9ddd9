// SPDX-License-Identifier: GPL-2.0-or-later
/* Carries out opcontrol's requests. The public functions are declared in daemon.h. */
#include <inttypes.h>
#include <stdio.h>

#include "daemon/daemon.h"
#include "libutil/cleanup.h"

struct call {
	struct daemon *daemon;
	const char *argument;
	struct op_buffer *reply;
};

static bool is_sampling(const struct daemon *daemon)
{
	return op_recorder_status(daemon->recorder).sampling;
}

static int start(const struct call *call, struct op_error *err)
{
	return is_sampling(call->daemon) ? 0 : op_recorder_start(call->daemon->recorder, err);
}

static int dump(const struct call *call, struct op_error *err)
{
	return op_recorder_flush(call->daemon->recorder, err);
}

static int stop(const struct call *call, struct op_error *err)
{
	return is_sampling(call->daemon) ? op_recorder_pause(call->daemon->recorder, err) :
					   dump(call, err);
}

static int reset(const struct call *call, struct op_error *err)
{
	return op_recorder_reset(call->daemon->recorder, err);
}

static int save(const struct call *call, struct op_error *err)
{
	return op_recorder_save(call->daemon->recorder, call->argument, err);
}

static int shut_down(const struct call *call, struct op_error *err)
{
	int result = stop(call, err);

	if (result < 0)
		return op_hint(
			err, result,
			"The daemon is paused and keeps its samples. Make room and try again, or give them up with: kill %d",
			(int)getpid());
	call->daemon->ending = true;
	return 0;
}

static int add_lines(struct op_buffer *reply, enum op_reply_kind kind, struct op_buffer *text,
		     struct op_error *err)
{
	op_buffer_add(text, "", 1);
	if (text->failed)
		return op_fail_memory(err);
	for (char *rest = (char *)text->data, *line; (line = op_next_line(&rest));)
		op_reply_add(reply, kind, line, NULL);
	return 0;
}

static void report_shortages(const struct op_memory_status *memory, struct op_buffer *reply)
{
	for (enum op_memory_use use = 0; use < OP_MEMORY_USES; use++) {
		if (!memory->shed[use])
			continue;
		const struct op_error notice = op_memory_notice(memory, use);

		op_reply_add(reply, OP_REPLY_NOTICE, notice.message, notice.hint);
	}
}

static int report_status(const struct call *call, struct op_error *err)
{
	const struct daemon *daemon = call->daemon;
	const struct op_recorder_status status = op_recorder_status(daemon->recorder);
	OP_AUTO(op_buffer_deinit) struct op_buffer output = { 0 };
	OP_AUTO(op_buffer_deinit) struct op_buffer notes = { 0 };
	struct op_settings used = daemon->settings;
	const char *chosen = daemon->plan.events[0].name;

	if (daemon->plan.default_event)
		used.events = (op_strings){ .items = &chosen, .len = 1 };
	op_buffer_printf(&output, "Daemon %s: pid %d\n", status.sampling ? "running" : "paused",
			 (int)getpid());
	op_settings_describe(&used, &output);
	op_buffer_printf(&output, "Backend: %s (%s)\n", status.backend, status.backend_reason);
	op_buffer_printf(&notes, "Samples since the daemon started: %s\n",
			 op_format_accounting(&status).text);
	op_buffer_printf(&notes, "Session size: %s of %s%s\n",
			 op_format_size(status.session_bytes).text,
			 op_format_size(daemon->settings.max_size).text,
			 status.compacting ? " (compacting)" : "");
	if (status.since_last_flush < 0)
		op_buffer_printf(&notes, "Last flush: none yet\n");
	else
		op_buffer_printf(&notes, "Last flush: %.1f s ago\n",
				 (double)status.since_last_flush / OP_NS_PER_SECOND);
	op_buffer_printf(&notes, "Memory: %s of %s%s\n", op_format_size(status.memory.used).text,
			 op_format_size(status.memory.limit).text,
			 status.memory.limited_by_cgroup ? " (limited by the cgroup)" : "");
	OP_TRY(add_lines(call->reply, OP_REPLY_OUTPUT, &output, err));
	OP_TRY(add_lines(call->reply, OP_REPLY_NOTE, &notes, err));
	report_shortages(&status.memory, call->reply);
	if (status.write_error)
		op_reply_add(
			call->reply, OP_REPLY_NOTICE, status.write_error->message,
			status.memory_is_full ?
				"--max-memory is used up: until a write succeeds, samples in new places are dropped as over_budget." :
				"Samples are kept in memory until a write succeeds.");
	else if (status.compaction_error)
		op_reply_add(
			call->reply, OP_REPLY_NOTICE, status.compaction_error->message,
			"The session cannot be compacted, and may outgrow --max-size until it can.");
	return 0;
}

static int report_settings(const struct call *call, struct op_error *err)
{
	OP_AUTO(op_arena_deinit) struct op_arena arena = { 0 };
	OP_AUTO(op_array_deinit_at) op_strings arguments = { 0 };

	OP_TRY(op_settings_arguments(&call->daemon->settings, &arena, &arguments, err));
	for (size_t i = 0; i < arguments.len; i++)
		op_reply_add(call->reply, OP_REPLY_OUTPUT, arguments.items[i], NULL);
	return 0;
}

static const struct handler {
	const char *verb;
	int (*run)(const struct call *call, struct op_error *err);
	enum { CHANGES, ASKS, FOR_ANYONE } kind; /* only CHANGES are logged by default */
} handlers[] = {
	{ OP_REQUEST_START, start, CHANGES },		{ OP_REQUEST_STOP, stop, CHANGES },
	{ OP_REQUEST_RESET, reset, CHANGES },		{ OP_REQUEST_SAVE, save, CHANGES },
	{ OP_REQUEST_SHUTDOWN, shut_down, CHANGES },	{ OP_REQUEST_STATUS, report_status, ASKS },
	{ OP_REQUEST_SETTINGS, report_settings, ASKS }, { OP_REQUEST_DUMP, dump, FOR_ANYONE },
};

static const struct handler *find_handler(const char *verb)
{
	for (size_t i = 0; i < OP_COUNT_OF(handlers); i++)
		if (!strcmp(verb, handlers[i].verb))
			return &handlers[i];
	return NULL;
}

bool daemon_trusts(const struct daemon *daemon, uid_t user)
{
	return user == 0 || user == daemon->lock.owner || user == geteuid();
}

void daemon_log_status(struct daemon *daemon)
{
	const struct op_recorder_status status = op_recorder_status(daemon->recorder);

	op_log_printf(&daemon->log,
		      "samples: %s; %" PRIu64 " flushes, %zu processes, %zu images, %s",
		      op_format_accounting(&status).text, status.flushes, status.processes,
		      status.images, op_format_size(status.session_bytes).text);
}

int daemon_handle(struct daemon *daemon, const struct op_request *request, uid_t user,
		  struct op_buffer *reply, struct op_error *err)
{
	const struct handler *handler = find_handler(request->verb);
	const struct call call = { daemon, request->argument, reply };

	if (!handler)
		return op_hint(
			err,
			op_fail(err, ENOSYS, "the daemon knows no request \"%s\"", request->verb),
			"It is " PACKAGE_STRING ". Shut it down and start it again.");
	if (handler->kind != FOR_ANYONE && !daemon_trusts(daemon, user))
		return op_hint(err,
			       op_fail(err, EPERM,
				       "only root or the owner of %s may control its daemon",
				       daemon->settings.session_dir),
			       "Run as one of them. Others may only use --dump.");
	bool logged = daemon->verbose || handler->kind == CHANGES;

	if (logged)
		op_log_printf(&daemon->log, "request from uid %u: %s%s%s", (unsigned int)user,
			      request->verb, *request->argument ? " " : "", request->argument);
	int result = handler->run(&call, err);

	if (logged && result < 0)
		op_log_error(&daemon->log, err);
	if (daemon->verbose)
		daemon_log_status(daemon);
	/* The full message may name a sample file, and so a program that another user ran. */
	if (result < 0 && !daemon_trusts(daemon, user))
		return op_hint(err,
			       op_fail(err, -result, "the daemon cannot write its samples: %s",
				       strerror(-result)),
			       "Root or the owner of %s can see more with opcontrol --status.",
			       daemon->settings.session_dir);
	return result;
}
