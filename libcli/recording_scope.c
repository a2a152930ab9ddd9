// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcli/recording_scope.h"

#include "libcli/options.h"
#include "libutil/cleanup.h"

int op_option_seconds(const char *name, const char *value, double least, struct op_error *err,
		      int64_t *ret)
{
	char *end;
	const double seconds = strtod(value, &end);

	if (strcmp(end, *end ? "s" : "") != 0 || !(seconds >= least && seconds <= INT_MAX))
		return op_hint(err, op_fail(err, EINVAL, "%s cannot be \"%s\"", name, value),
			       "Give a number of seconds, such as 30 or 0.5, and at least %g.",
			       least);
	*ret = (int64_t)(seconds * OP_NS_PER_SECOND);
	return 0;
}

/* Commas separate the ids, and so do the blanks in what pidof and pgrep print. */
int op_option_pids(const char *list, struct op_error *err, op_ids *pids)
{
	static const char separators[] = ", \t\n";
	OP_AUTO_FREE char *copy = strdup(list);
	char *rest;
	uint64_t pid;

	if (!copy)
		return op_fail_memory(err);
	const char *item = strtok_r(copy, separators, &rest) ?: list;

	do {
		OP_TRY(op_option_number("--pid", item, 1, INT_MAX, err, &pid));
		if (!op_array_push(pids, (uint32_t)pid))
			return op_fail_memory(err);
	} while ((item = strtok_r(NULL, separators, &rest)));
	return 0;
}

void op_scope_set_processes(struct op_recorder_options *options, const op_ids *pids)
{
	options->pid = (pid_t)pids->items[0];
	options->other_pids = pids->items + 1;
	options->other_pid_count = pids->len - 1;
}

int op_scope_create_recorder(struct op_command_scope *scope, struct op_recorder_options *options,
			     struct op_error *err, struct op_recorder **ret)
{
	if (options->scope == OP_SCOPE_COMMAND &&
	    op_command_cgroup_enter(&scope->cgroup, options->pid)) {
		scope->path = scope->cgroup.directory;
		options->cgroups = &scope->path;
		options->cgroup_count = 1;
		if (op_recorder_create(options, err, ret) == 0)
			return 0;
		options->cgroup_count = 0;
		op_command_cgroup_leave(&scope->cgroup);
	}
	return op_recorder_create(options, err, ret);
}
