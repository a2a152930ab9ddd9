// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/labels/cgroup_names.h"

#include <sys/stat.h>

#include "libmachine/cgroup_mount.h"
#include "libutil/cleanup.h"
#include "libutil/dict.h"
#include "libutil/directory.h"

#define THREAD_LOOKUP_INTERVAL (250 * OP_NS_PER_MS)
/* The kernel's fixed inode number for the cgroup namespace that it boots with. */
#define INITIAL_NAMESPACE 0xEFFFFFFBU

enum { KEPT_CGROUPS = 1024 };

struct thread_cgroup {
	const char *name;
	uint64_t born, next_lookup;
};

struct op_cgroup_names {
	struct op_cgroup_mount mount;
	/* Outside that cgroup namespace, the paths in the kernel's records differ from ours. */
	bool in_initial_namespace;
	const char
		*hidden; /* the last component of the command's cgroup, with its slash; or NULL */
	struct op_dict strings;
	/* Keyed by the id's low 32 bits, which is all that a 32-bit kernel's inode number has. */
	struct op_dict by_id;
	struct op_dict by_thread;
};

int op_cgroup_names_create(const char *command_cgroup, struct op_error *err,
			   struct op_cgroup_names **ret)
{
	OP_AUTO_FREE struct op_cgroup_names *names = calloc(1, sizeof(*names));
	struct stat status;

	if (!names)
		return op_fail_memory(err);
	OP_TRY(op_cgroup_mount_find(OP_MOUNTINFO, err, &names->mount));
	names->in_initial_namespace =
		stat("/proc/self/ns/cgroup", &status) == 0 && status.st_ino == INITIAL_NAMESPACE;
	names->hidden = command_cgroup ? strrchr(command_cgroup, '/') : NULL;
	names->by_id.value_size = sizeof(const char *);
	names->by_thread.value_size = sizeof(struct thread_cgroup);
	*ret = OP_TAKE(names);
	return 0;
}

static void forget_all(struct op_cgroup_names *names)
{
	op_dict_deinit(&names->by_thread);
	op_dict_deinit(&names->by_id);
	op_dict_deinit(&names->strings);
}

void op_cgroup_names_destroy(struct op_cgroup_names *names)
{
	if (names)
		forget_all(names);
	free(names);
}

void op_cgroup_names_trim(struct op_cgroup_names *names)
{
	op_dict_deinit(&names->by_thread);
	if (op_dict_len(&names->by_id) + op_dict_len(&names->strings) > 2 * (size_t)KEPT_CGROUPS)
		forget_all(names);
}

static const char **name_slot(struct op_cgroup_names *names, uint32_t id)
{
	return op_dict_add(&names->by_id, &id, sizeof(id), NULL);
}

static const char *intern(struct op_cgroup_names *names, const char *name)
{
	const char *hidden = names->hidden ? strstr(name, names->hidden) : NULL;
	const char *below = hidden ? op_path_below(hidden, names->hidden) : NULL;
	char shown[PATH_MAX];

	if (!below)
		return op_dict_intern(&names->strings, name);
	snprintf(shown, sizeof(shown), "%.*s%s", (int)(hidden - name), name, below);
	return op_dict_intern(&names->strings, *shown ? shown : "/");
}

bool op_cgroup_names_learn(struct op_cgroup_names *names, uint64_t id, const char *name)
{
	if (!names->in_initial_namespace)
		return true;
	const char **slot = name_slot(names, (uint32_t)id);

	if (slot)
		*slot = intern(names, name);
	return slot && *slot;
}

static bool has_id(const struct op_cgroup_mount *mount, const char *name, uint32_t id)
{
	char directory[PATH_MAX];
	struct stat status;

	return op_cgroup_directory(mount, name, directory) && stat(directory, &status) == 0 &&
	       (uint32_t)status.st_ino == id;
}

struct cgroup_search {
	const struct op_cgroup_mount *mount;
	dev_t device;
	uint32_t id;
	char *name;
	bool found;
};

static enum op_walk_step check_cgroup(const struct op_walk_entry *entry, void *context)
{
	struct cgroup_search *wanted = context;
	const char *root = wanted->mount->root;
	const char *below = entry->path + strlen(wanted->mount->point);

	if (!*below)
		wanted->device = entry->status.st_dev;
	if (entry->status.st_dev != wanted->device)
		return OP_WALK_SKIP_CONTENTS;
	if (S_ISDIR(entry->status.st_mode) && (uint32_t)entry->status.st_ino == wanted->id)
		wanted->found = snprintf(wanted->name, PATH_MAX, "%s%s", root,
					 *below || *root ? below : "/") < PATH_MAX;
	return wanted->found ? OP_WALK_STOP : OP_WALK_ON;
}

static bool search(const struct op_cgroup_mount *mount, uint32_t id, char name[PATH_MAX])
{
	struct cgroup_search wanted = { .mount = mount, .id = id };

	wanted.name = name;
	return op_walk_tree(mount->point, check_cgroup, &wanted) == 0 && wanted.found;
}

static __attribute__((cold)) const char *look_up(struct op_cgroup_names *names,
						 const struct op_sample *sample)
{
	const uint32_t id = (uint32_t)sample->cgroup;
	char name[PATH_MAX];
	bool found = op_cgroup_of_thread(&names->mount, sample->pid, sample->tid, name);

	/*
	 * The thread may have moved or ended since the sample. If so, search for the cgroup by id.
	 */
	if (sample->cgroup && !(found && has_id(&names->mount, name, id)))
		found = search(&names->mount, id, name);
	return intern(names, found ? name : OP_UNKNOWN_CGROUP);
}

static const char *find_by_thread(struct op_cgroup_names *names, const struct op_sample *sample,
				  uint64_t born)
{
	struct thread_cgroup *known =
		op_dict_add(&names->by_thread, &sample->tid, sizeof(sample->tid), NULL);

	if (!known)
		return NULL;
	const bool is_same_thread = known->name && known->born == born;

	if (is_same_thread && sample->time < known->next_lookup)
		return known->name;
	const char *name = look_up(names, sample);

	/* If the thread has just ended, /proc has no answer, so keep its last known cgroup. */
	if (!is_same_thread || (name && strcmp(name, OP_UNKNOWN_CGROUP) != 0))
		known->name = name;
	known->born = born;
	known->next_lookup = sample->time + THREAD_LOOKUP_INTERVAL;
	return known->name;
}

const char *op_cgroup_names_find(struct op_cgroup_names *names, const struct op_sample *sample,
				 uint64_t born)
{
	if (!sample->cgroup)
		return find_by_thread(names, sample, born);
	const char **slot = name_slot(names, (uint32_t)sample->cgroup);

	if (slot && !*slot)
		*slot = look_up(names, sample);
	return slot ? *slot : NULL;
}
