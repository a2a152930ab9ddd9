// SPDX-License-Identifier: GPL-2.0-or-later
#include "libmachine/proc.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>

#include "libutil/cleanup.h"
#include "libutil/text.h"

int op_proc_list(const char *directory, struct op_error *err, op_ids *ids)
{
	OP_AUTO(closedir_at) DIR *listing = opendir(directory);

	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		uint64_t id;

		if (op_parse_u64(entry->d_name, 10, &id) && !op_array_push(ids, (uint32_t)id))
			return op_fail_memory(err);
	}
	return 0;
}

int op_proc_list_threads(uint32_t pid, struct op_error *err, op_ids *tids)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/task", pid);
	return op_proc_list(path, err, tids);
}
