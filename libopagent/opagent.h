/* SPDX-License-Identifier: MIT */
/*
 * Tell the profiler the names of code that a program generates. Link with -lopagent.
 *
 * Any thread may call any function, but no signal handler. A failure is NULL or -1, with errno set.
 */
#ifndef OPAGENT_H
#define OPAGENT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void *op_agent_t;

struct debug_line_info {
	unsigned long vma;
	unsigned int lineno;
	char const *filename;
};

/** Start publishing names. All of a process's agents share one file. */
op_agent_t op_open_agent(void);

/** Give up @agent. The names that it published stay in force. */
int op_close_agent(op_agent_t agent);

/**
 * From now on the @size bytes at @vma are the function @name, in place of any that they overlap.
 * Call it before the code runs. @code is a copy of those bytes, or NULL.
 */
int op_write_native_code(op_agent_t agent, char const *name, uint64_t vma, void const *code,
			 unsigned int size);

/** Record the source lines of @code, after op_write_native_code(). */
int op_write_debug_line_info(op_agent_t agent, void const *code, size_t entries,
			     struct debug_line_info const *lines);

/** The function that starts at @vma is gone. */
int op_unload_native_code(op_agent_t agent, uint64_t vma);

/** The version of this interface. */
int op_major_version(void);
int op_minor_version(void);

#ifdef __cplusplus
}
#endif

#endif
