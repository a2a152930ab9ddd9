// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/model/owners.h"

#include <inttypes.h>

#include "libutil/buffer.h"
#include "libutil/cleanup.h"
#include "libutil/text.h"

const char *const op_owner_words[OP_OWNER_KINDS] = { "program", "process", "thread", "cgroup" };

void op_owners_deinit(struct op_owners *owners)
{
	op_dict_deinit(&owners->all);
	op_dict_deinit(&owners->processes);
	op_dict_deinit(&owners->names);
}

static uint64_t number_in(struct op_labels labels, const char *key)
{
	uint64_t number;

	return op_parse_u64(op_labels_get(labels, key) ?: "", 10, &number) ? number : 0;
}

static const char *label_with_pid(struct op_owners *owners, const char *name, uint64_t pid)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer label = { 0 };

	op_buffer_printf(&label, "%s (pid %" PRIu64 ")", name, pid);
	const char *text = op_buffer_text(&label);

	return label.failed ? NULL : op_dict_intern(&owners->names, text);
}

static const struct op_owner *find_named(struct op_owners *owners, const char *name, uint64_t pid)
{
	name = op_dict_intern(&owners->names, name ?: OP_OWNER_NOT_RECORDED);
	owners->all.value_size = sizeof(struct op_owner);

	const uint64_t key[] = { (uintptr_t)name, pid };
	struct op_owner *owner = name ? op_dict_add(&owners->all, key, sizeof(key), NULL) : NULL;

	if (owner && !owner->label)
		*owner = (struct op_owner){ name, pid,
					    pid ? label_with_pid(owners, name, pid) : name };
	return owner && owner->label ? owner : NULL;
}

/* Data that has pids and no names, such as OProfile's, calls each process after its program. */
static const struct op_owner *find_process(struct op_owners *owners, struct op_labels labels)
{
	const uint64_t pid = number_in(labels, OP_LABEL_TGID);
	const char *name = op_labels_process(labels);

	if (!name && op_labels_get(labels, OP_LABEL_TGID))
		name = op_base_name(op_labels_get(labels, OP_LABEL_APP) ?: "");
	return find_named(owners, name, pid);
}

const struct op_owner *op_owners_find(struct op_owners *owners, struct op_labels labels)
{
	return op_owners_find_of_kind(owners, owners->kind, labels);
}

const struct op_owner *op_owners_find_of_kind(struct op_owners *owners, enum op_owner_kind kind,
					      struct op_labels labels)
{
	switch (kind) {
	case OP_OWNER_PROCESS:
		return find_process(owners, labels);
	case OP_OWNER_THREAD:
		return find_named(owners, op_labels_get(labels, OP_LABEL_THREAD), 0);
	case OP_OWNER_CGROUP:
		return find_named(owners, op_labels_cgroup(labels), 0);
	default:
		return find_named(owners, op_labels_get(labels, OP_LABEL_APP), 0);
	}
}

bool op_owners_add_process(struct op_owners *owners, const struct op_profile_event *event,
			   const char *host, const struct op_series *series)
{
	const uint64_t pid = number_in(series->labels, OP_LABEL_TGID);

	if (!pid)
		return true;
	const struct op_owner *namesakes = find_named(owners, op_labels_process(series->labels), 0);
	const struct {
		uint64_t event;
		struct op_process_id id;
	} key = { (uintptr_t)event,
		  { (uintptr_t)namesakes, (uintptr_t)host, pid,
		    number_in(series->labels, OP_LABEL_STARTED) } };

	owners->processes.value_size = sizeof(struct op_process_total);
	struct op_process_total *total =
		namesakes ? op_dict_add(&owners->processes, &key, sizeof(key), NULL) : NULL;

	if (!total)
		return false;
	*total = (struct op_process_total){ event, key.id, total->tally };
	op_tally_add(&total->tally, op_entries_tally(series->entries, series->len));
	return true;
}

int op_owner_compare(const struct op_owner *a, const struct op_owner *b)
{
	return a == b ? 0 : strcmp(a->name, b->name) ?: OP_COMPARE(a->pid, b->pid);
}
