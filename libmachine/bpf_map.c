// SPDX-License-Identifier: GPL-2.0-or-later
#include "libmachine/bpf_map.h"

#include <linux/bpf.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int call(enum bpf_cmd command, int map, const void *key, const void *value)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_fd = (uint32_t)map;
	attr.key = (uintptr_t)key;
	attr.value = (uintptr_t)value; /* `next_key` is the same field */
	return (int)syscall(SYS_bpf, command, &attr, sizeof(attr));
}

int op_bpf_map_get(int map, const void *key, void *ret)
{
	return call(BPF_MAP_LOOKUP_ELEM, map, key, ret);
}

int op_bpf_map_set(int map, const void *key, const void *value)
{
	return call(BPF_MAP_UPDATE_ELEM, map, key, value);
}

int op_bpf_map_remove(int map, const void *key)
{
	return call(BPF_MAP_DELETE_ELEM, map, key, NULL);
}

int op_bpf_map_next_key(int map, const void *key, void *ret)
{
	return call(BPF_MAP_GET_NEXT_KEY, map, key, ret);
}
