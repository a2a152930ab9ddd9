// SPDX-License-Identifier: GPL-2.0-or-later
/* Which cgroup a sample was taken in. */
#pragma once

#include "libcollect/source.h"

#define OP_UNKNOWN_CGROUP "[unknown]"

struct op_cgroup_names;

/**
 * @command_cgroup is NULL, or the directory of a cgroup that was made only to follow a command. It
 * is left out of the names, and must outlive *@ret. Fails with ENOENT if no cgroups are mounted.
 */
int op_cgroup_names_create(const char *command_cgroup, struct op_error *err,
			   struct op_cgroup_names **ret);
void op_cgroup_names_destroy(struct op_cgroup_names *names);

/** Remember a new cgroup, which may be gone by the time that its samples are read. */
bool op_cgroup_names_learn(struct op_cgroup_names *names, uint64_t id, const char *name);

/**
 * The name of @sample's cgroup, or NULL when memory runs out. Each cgroup id is looked up once. For
 * samples without an id, each thread is looked up at most four times a second, and @born tells its
 * process from others with the same pid. Equal names are one pointer, valid until the next trim.
 */
const char *op_cgroup_names_find(struct op_cgroup_names *names, const struct op_sample *sample,
				 uint64_t born);

/** Give back the memory of cgroups and threads that have come and gone. */
void op_cgroup_names_trim(struct op_cgroup_names *names);
