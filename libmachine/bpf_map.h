// SPDX-License-Identifier: GPL-2.0-or-later
/* The system calls on a BPF map. Each returns 0, or -1 with errno set. */
#pragma once

int op_bpf_map_get(int map, const void *key, void *ret);
int op_bpf_map_set(int map, const void *key, const void *value);
int op_bpf_map_remove(int map, const void *key);
/** The key after @key, or the first one if @key is NULL. Fails with ENOENT at the end. */
int op_bpf_map_next_key(int map, const void *key, void *ret);
