// SPDX-License-Identifier: GPL-2.0-or-later
#include "libmachine/machine.h"

#include <ctype.h>
#include <stdio.h>

#include "libutil/cleanup.h"
#include "libutil/file.h"
#include "libutil/text.h"

enum { CPU_NUMBER_MAX = 65535 };

struct op_cpu_model op_machine_cpu_model(void)
{
	OP_AUTO(fclose_at) FILE *file = fopen("/proc/cpuinfo", "re");
	struct op_cpu_model model = { 0 };
	char line[512];

	/* Stop after the first CPU's entry, which spares the kernel from generating the rest. */
	while (file && fgets(line, sizeof(line), file) && line[0] != '\n') {
		char *value = line;
		const char *key = op_trim(strsep(&value, ":"));

		if (value && (!strcmp(key, "model name") || !strcmp(key, "cpu")))
			snprintf(model.name, sizeof(model.name), "%s", op_trim(value));
		if (value && !strcmp(key, "cpu MHz"))
			model.hz = (uint64_t)(strtod(value, NULL) * 1e6);
	}
	if (op_read_first_line("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq", line,
			       sizeof(line)))
		model.hz = strtoull(line, NULL, 10) * 1000;
	return model;
}

uint64_t op_machine_cpu_hz(void)
{
	return op_machine_cpu_model().hz;
}

struct op_cpu_times op_machine_cpu_times(void)
{
	enum { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, STEAL, FIELDS };
	const uint64_t tick = OP_NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
	uint64_t times[FIELDS] = { 0 };
	char line[256];
	char *next = line + strlen("cpu ");

	if (op_read_first_line("/proc/stat", line, sizeof(line)) && op_skip_prefix(line, "cpu ")) {
		for (int i = 0; i < FIELDS; i++)
			times[i] = strtoull(next, &next, 10) * tick;
	}
	return (struct op_cpu_times){
		.busy = times[USER] + times[NICE] + times[SYSTEM] + times[IRQ] + times[SOFTIRQ],
		.idle = times[IDLE] + times[IOWAIT],
		.steal = times[STEAL],
	};
}

int op_parse_cpu_list(const char *list, struct op_error *err, op_ids *cpus)
{
	for (const char *item = list; isdigit((unsigned char)*item);) {
		char *end;
		unsigned long first = strtoul(item, &end, 10);
		bool is_range = end[0] == '-' && isdigit((unsigned char)end[1]);
		unsigned long last = is_range ? strtoul(end + 1, &end, 10) : first;

		if (last < first || last > CPU_NUMBER_MAX || (*end && *end != ','))
			break;
		for (unsigned long cpu = first; cpu <= last; cpu++) {
			if (!op_array_push(cpus, (uint32_t)cpu))
				return op_fail_memory(err);
		}
		if (!*end)
			return 0;
		item = end + 1;
	}
	return op_hint(err, op_fail(err, EINVAL, "\"%s\" is not a list of CPUs", list),
		       "Give numbers and ranges, such as 0-3,8.");
}

static int read_cpus(const char *path, struct op_error *err, op_ids *cpus)
{
	char list[4096];

	if (!op_read_first_line(path, list, sizeof(list)))
		snprintf(list, sizeof(list), "0-%ld", sysconf(_SC_NPROCESSORS_CONF) - 1);
	return op_parse_cpu_list(list, err, cpus);
}

int op_machine_online_cpus(struct op_error *err, op_ids *cpus)
{
	return read_cpus("/sys/devices/system/cpu/online", err, cpus);
}

int op_machine_present_cpus(struct op_error *err, op_ids *cpus)
{
	return read_cpus("/sys/devices/system/cpu/present", err, cpus);
}
