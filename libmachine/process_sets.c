// SPDX-License-Identifier: GPL-2.0-or-later
#include "libmachine/process_sets.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>

#include "libmachine/perf_open.h"
#include "libutil/cleanup.h"

/* Does the kernel refuse to sample @pid for this user, as it does a set-user-ID program? */
static bool is_forbidden(uint32_t pid)
{
	const struct op_event_spec dummy = { .type = PERF_TYPE_SOFTWARE,
					     .config = PERF_COUNT_SW_DUMMY,
					     .user = true };
	struct perf_event_attr attr = op_perf_attr(&dummy);
	OP_AUTO_CLOSE int fd = op_perf_open(&attr, (pid_t)pid, -1);

	return fd < 0 && errno == EACCES;
}

int op_add_descendants(op_ids *pids, const struct op_notices *notices, struct op_error *err)
{
	OP_AUTO(op_array_deinit_at) op_ids all = { 0 };
	OP_AUTO(op_array_deinit_at) op_ids parents = { 0 };

	for (size_t i = 0; i < pids->len; i++) {
		if (kill((pid_t)pids->items[i], 0) < 0 && errno == ESRCH)
			return op_perf_explain(ESRCH, "sample", "", (pid_t)pids->items[i], err);
	}
	OP_TRY(op_proc_list("/proc", err, &all));
	for (size_t i = 0; i < all.len; i++) {
		if (!op_array_push(&parents, op_proc_parent(all.items[i])))
			return op_fail_memory(err);
	}
	/* The list grows during the walk, which so reaches every generation. */
	for (size_t next = 0; next < pids->len; next++) {
		for (size_t i = 0; i < all.len; i++) {
			const uint32_t child = all.items[i];

			if (parents.items[i] != pids->items[next] || child == (uint32_t)getpid() ||
			    op_ids_contain(pids, child))
				continue;
			if (!is_forbidden(child)) {
				if (!op_array_push(pids, child))
					return op_fail_memory(err);
			} else if (!is_forbidden(pids->items[next])) {
				op_notify(notices, "Run as root to include it.",
					  "process %" PRIu32 ", a child of %" PRIu32
					  ", is left out: it is privileged, or another user's",
					  child, pids->items[next]);
			}
		}
	}
	return 0;
}

int op_list_own_processes(struct op_error *err, op_ids *pids)
{
	OP_AUTO(op_array_deinit_at) op_ids all = { 0 };

	OP_TRY(op_proc_list("/proc", err, &all));
	for (size_t i = 0; i < all.len; i++) {
		struct stat status;
		char path[32];

		snprintf(path, sizeof(path), "/proc/%" PRIu32, all.items[i]);
		if (stat(path, &status) == 0 && status.st_uid == getuid() &&
		    !is_forbidden(all.items[i]) && !op_array_push(pids, all.items[i]))
			return op_fail_memory(err);
	}
	return 0;
}
