// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/run_description.h"

#include <stdio.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "libmachine/hypervisor.h"
#include "libmachine/machine.h"
#include "libutil/buffer.h"
#include "libutil/cleanup.h"
#include "libutil/clock.h"
#include "libutil/hash.h"

void op_run_description_deinit(struct op_run_description *description)
{
	op_array_deinit(&description->labels);
	op_arena_deinit(&description->arena);
}

static bool add_label(struct op_run_description *description, const char *key, const char *value)
{
	if (!value || !*value)
		return true;
	struct op_label label = { key, op_arena_strdup(&description->arena, value) };

	return label.value && op_array_push(&description->labels, label);
}

static bool describe_machine(struct op_run_description *description)
{
	struct op_cpu_model model = op_machine_cpu_model();
	struct utsname system = { 0 };
	char mhz[32] = "";
	char count[24];

	uname(&system);
	if (model.hz)
		snprintf(mhz, sizeof(mhz), "%g", (double)model.hz / 1e6);
	snprintf(count, sizeof(count), "%ld", sysconf(_SC_NPROCESSORS_ONLN));
	return add_label(description, OP_RUN_HOST, system.nodename) &&
	       add_label(description, OP_RUN_ARCH, system.machine) &&
	       add_label(description, OP_RUN_KERNEL, system.release) &&
	       add_label(description, OP_RUN_CPU_NAME,
			 model.name[0] ? model.name : system.machine) &&
	       add_label(description, OP_RUN_CPU_MHZ, mhz) &&
	       add_label(description, OP_RUN_HYPERVISOR, op_hypervisor().text) &&
	       add_label(description, OP_RUN_CPU_COUNT, count);
}

/*
 * Record the cgroups that the user asked for. A cgroup that was made for a command is only a means
 * of following that command, so it is left out.
 */
static bool describe_cgroups(struct op_run_description *description,
			     const struct op_recorder_options *options)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer list = { 0 };

	for (size_t i = 0; options->scope == OP_SCOPE_SYSTEM && i < options->cgroup_count; i++)
		op_buffer_printf(&list, "%s%s", i ? "," : "", options->cgroups[i]);
	return add_label(description, OP_RUN_CGROUPS, op_buffer_text(&list)) && !list.failed;
}

static bool describe_settings(struct op_run_description *description,
			      const struct op_recorder_options *options,
			      const struct op_source *source)
{
	const char *separate = options->separate & OP_SEPARATE_LIB ? "lib" : "none";

	if (options->separate & OP_SEPARATE_KERNEL)
		separate = "kernel";
	return add_label(description, OP_RUN_BACKEND, source->name) &&
	       add_label(description, OP_RUN_BACKEND_REASON, source->reason) &&
	       add_label(description, OP_RUN_SCOPE,
			 options->scope == OP_SCOPE_SYSTEM ? "system" : "process") &&
	       add_label(description, OP_RUN_ATTACHED,
			 options->scope == OP_SCOPE_PROCESS ? "yes" : NULL) &&
	       add_label(description, OP_RUN_SEPARATE, separate) &&
	       describe_cgroups(description, options) &&
	       add_label(description, OP_RUN_VMLINUX, options->vmlinux);
}

static bool describe_event(struct op_run_description *description,
			   const struct op_event_spec *events, size_t index)
{
	const struct op_event_spec *event = &events[index];
	char key[OP_EVENT_NAME_MAX + 16];
	char precise[OP_EVENT_DESCRIPTION_MAX + 32];
	int repeats = 0;

	for (size_t i = 0; i < index; i++)
		repeats += !strcmp(events[i].name, event->name);
	if (repeats)
		snprintf(key, sizeof(key), "%s:%d", event->name, repeats + 1);
	snprintf(precise, sizeof(precise), "%s; precise level %d", event->description,
		 event->precise);
	description->events[index] = (struct op_event){
		.key = op_arena_strdup(&description->arena, repeats ? key : event->name),
		.name = op_arena_strdup(&description->arena, event->name),
		.description = op_arena_strdup(&description->arena,
					       event->precise ? precise : event->description),
		.unit = op_event_measures_time(event) ? "nanoseconds" : "events",
		.count = event->count,
		.unit_mask = event->unit_mask,
		.kernel = event->kernel,
		.user = event->user,
	};
	return description->events[index].key && description->events[index].name &&
	       description->events[index].description;
}

int op_run_describe_foreign(struct op_run_description *description, const struct op_label *labels,
			    size_t label_count, const struct op_event_spec *events,
			    size_t event_count, struct op_error *err)
{
	bool described = true;

	for (size_t i = 0; described && i < label_count; i++)
		described = add_label(description, labels[i].key, labels[i].value);
	for (size_t i = 0; described && i < event_count; i++)
		described = describe_event(description, events, i);
	if (!described)
		return op_fail_memory(err);
	op_labels_sort(description->labels.items, description->labels.len);
	description->run.labels =
		(struct op_labels){ description->labels.items, description->labels.len };
	description->run.events = description->events;
	description->run.event_count = event_count;
	return 0;
}

int op_run_describe(struct op_run_description *description,
		    const struct op_recorder_options *options, const struct op_event_spec *events,
		    const struct op_source *source, struct op_error *err)
{
	if (!describe_machine(description) || !describe_settings(description, options, source))
		return op_fail_memory(err);
	return op_run_describe_foreign(description, NULL, 0, events, options->event_count, err);
}

struct op_run_id op_new_run_id(void)
{
	struct op_run_id id;

	if (getrandom(id.bytes, sizeof(id.bytes), GRND_NONBLOCK) == sizeof(id.bytes))
		return id;

	// NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes the address as a number
	const void *from_exec = (const void *)getauxval(AT_RANDOM);
	struct op_digest digest;

	op_digest_init(&digest);
	op_digest_add(&digest, from_exec, from_exec ? 16 : 0);
	op_digest_add_u64(&digest, (uint64_t)op_now(CLOCK_REALTIME));
	op_digest_add_u64(&digest, (uint64_t)op_now(CLOCK_BOOTTIME));
	op_digest_finish(&digest, id.bytes);
	return id;
}
