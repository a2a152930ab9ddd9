// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A stand-in for perf_event_open(), to be preloaded. It applies one real PMU driver's rules to each
 * hardware event, and then opens a software event in its place: CPU time for cycles, and page
 * faults for any other.
 *
 *   $PMU_MODEL   one of the names in `models`
 *   $PMU_CPUS    for big.little, the one CPU of each cluster, as "0,1"
 *   $PMU_LOG     gets a line of JSON for each hardware event or timer that is opened
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

/* The made-up sysfs gives the two clusters' PMUs this type and the next. */
enum { FIRST_CLUSTER_TYPE = 100 };

/* Of the raw events only this one, Skylake's MEM_INST_RETIRED, can be precise, at level 1. */
enum { MEMORY_EVENT = 0xd0 };

struct request {
	struct perf_event_attr attr;
	int cpu;
	bool is_mute; /* the event opens, and never counts */
};

static const char *setting(const char *name)
{
	const char *value = getenv(name);

	if (!value)
		abort();
	return value;
}

/* Each model returns 0 or an errno. */

/* drivers/perf/arm_pmu.c: the first PMU to accept wins, and only a CPU makes one refuse. */
static int big_little(struct request *request)
{
	const bool names_pmu = request->attr.type >= FIRST_CLUSTER_TYPE;
	char *comma;
	int cpus[2];

	cpus[0] = (int)strtol(setting("PMU_CPUS"), &comma, 10);
	cpus[1] = (int)strtol(comma + 1, NULL, 10);
	if (!names_pmu && request->attr.config >> 32)
		return ENOENT;
	const int cluster =
		names_pmu ? (int)request->attr.type - FIRST_CLUSTER_TYPE : request->cpu == cpus[1];

	if (request->cpu >= 0 && request->cpu != cpus[cluster])
		return ENOENT;
	request->cpu = cpus[cluster];
	return 0;
}

/* arch/x86/events/: the level is limited by the CPU, and further by the event. */
static int pebs(struct request *request)
{
	const struct perf_event_attr *attr = &request->attr;

	if (attr->precise_ip > 2)
		return EOPNOTSUPP;
	if (attr->type == PERF_TYPE_RAW &&
	    attr->precise_ip > ((attr->config & 0xff) == MEMORY_EVENT))
		return EINVAL;
	return attr->precise_ip && !attr->sample_period ? EINVAL : 0;
}

static int mute_pebs(struct request *request)
{
	request->is_mute = request->attr.precise_ip;
	return pebs(request);
}

/* PERF_PMU_CAP_NO_INTERRUPT, as on many RISC-V boards. */
static int no_interrupt(struct request *request)
{
	return request->attr.sample_period ? EOPNOTSUPP : 0;
}

/* arch/s390/kernel/perf_cpum_sf.c */
static int no_stacks(struct request *request)
{
	const __u64 refused =
		PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;

	return request->attr.sample_type & refused ? EOPNOTSUPP : 0;
}

/* drivers/perf/apple_m1_cpu_pmu.c */
static int no_guests(struct request *request)
{
	return request->attr.exclude_guest ? 0 : EINVAL;
}

/* PERF_PMU_CAP_NO_EXCLUDE */
static int no_exclusion(struct request *request)
{
	const struct perf_event_attr *attr = &request->attr;

	return attr->exclude_guest || attr->exclude_kernel || attr->exclude_user ? EINVAL : 0;
}

static const struct {
	const char *name;
	int (*judge)(struct request *request);
} models[] = {
	{ "big.little", big_little },	  { "pebs", pebs },	      { "mute-pebs", mute_pebs },
	{ "no-interrupt", no_interrupt }, { "no-stacks", no_stacks }, { "no-guests", no_guests },
	{ "no-exclusion", no_exclusion },
};

static int judge(struct request *request)
{
	for (size_t i = 0; i < sizeof(models) / sizeof(*models); i++) {
		if (!strcmp(models[i].name, setting("PMU_MODEL")))
			return models[i].judge(request);
	}
	abort();
}

static void log_open(const struct perf_event_attr *attr, int pid, int cpu)
{
	FILE *log = fopen(setting("PMU_LOG"), "ae");

	if (!log)
		abort();
	fprintf(log,
		"{\"type\": %u, \"config\": %llu, \"pid\": %d, \"cpu\": %d, \"precise\": %d, "
		"\"exclude_guest\": %d, \"watermark\": %u}\n",
		attr->type, (unsigned long long)attr->config, pid, cpu, (int)attr->precise_ip,
		(int)attr->exclude_guest, attr->wakeup_watermark);
	fclose(log);
}

typedef long syscall_function(long number, ...);
syscall_function syscall;

static long open_event(syscall_function *real, const struct perf_event_attr *attr,
		       const long *words)
{
	const bool is_hardware = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_RAW ||
				 attr->type >= FIRST_CLUSTER_TYPE;
	const bool is_time =
		(attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_SOFTWARE) &&
		attr->config == 0;
	struct request request = { *attr, (int)words[2], false };

	if (is_hardware) {
		if ((errno = judge(&request)))
			return -1;
		request.attr.type = PERF_TYPE_SOFTWARE;
		request.attr.precise_ip = 0;
		request.attr.config = request.is_mute ? PERF_COUNT_SW_DUMMY :
				      is_time	      ? PERF_COUNT_SW_CPU_CLOCK :
							PERF_COUNT_SW_PAGE_FAULTS;
	}
	const long fd =
		real(SYS_perf_event_open, &request.attr, words[1], request.cpu, words[3], words[4]);

	if (fd >= 0 && (is_hardware || is_time))
		log_open(attr, (int)words[1], (int)words[2]);
	return fd;
}

long syscall(long number, ...)
{
	syscall_function *real = (syscall_function *)dlsym(RTLD_NEXT, "syscall");
	long words[6];
	va_list list;

	va_start(list, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(list, long);
	va_end(list);
	if (number == SYS_perf_event_open)
		// NOLINTNEXTLINE(performance-no-int-to-ptr): a system call's arguments are numbers
		return open_event(real, (const struct perf_event_attr *)words[0], words);
	return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
