// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What a language runtime implements, and what it may call. Each has a folder here, defines one
 * struct op_runtime, and has a row in registry.c. A runtime has state at three levels:
 *
 *   the recording   `start` ... `stop`           only once a process with the runtime is met
 *   a build         `open_build` ... `close_build`  once for each file, however many map it
 *   a process       `attach` ... `detach`        from its map or fork to its exec or end
 *
 * In a system-wide recording, nothing is done about a process until its first sample, so those
 * outside the recorded cgroups are never touched.
 *
 * A process's memory is untrusted, and is read later than its samples were taken: by then the
 * process may have freed what it ran, called exec, or ended.
 */
#pragma once

#include "libcollect/runtimes/bpf/layout.h"
#include "libcollect/unwind/unwind.h"
#include "libformat/runtime_frames.h"
#include "libimage/elf/elf_file.h"

/** One runtime's part in one recording. */
struct op_runtime_context {
	const struct op_runtime *runtime;
	void *state; /* the runtime's own */
	struct op_source *source; /* NULL in a test; it is destroyed before `stop` is called */
	struct op_allowance *allowance; /* ask op_may_take() before any table grows; may be NULL */
	const struct op_notices *notices;
	uint32_t stack_depth; /* the most frames wanted; 0 if only the innermost one is */
};

/** The program or library that holds a runtime. It is valid during `open_build`. */
struct op_runtime_file {
	const char *path;
	const struct op_elf *elf; /* for op_elf_read() of its constants */
	uint64_t device, inode; /* as mappings report them */
	int fd;
};

struct op_runtime_process {
	struct op_runtime_context *context;
	void *build; /* from `open_build` */
	void *state; /* the runtime's own */
	const struct op_process *process; /* has the pid and the executable mappings */
	uint64_t bias; /* added to a link-time address in the build, gives the address in memory */
};

/** One frame of the user part of a native stack. */
struct op_host_frame {
	uint64_t pc; /* exact in the innermost frame, and otherwise a return address */
	/* The frame's own stack is from `sp` up to `sp_end`. What is not known is 0. */
	uint64_t sp, sp_end;
	uint64_t fp;
};

/** The stack of the sample in hand. */
struct op_runtime_stack {
	/* Its `user` is NULL where no stack is copied, as with --unwind=fp; then only pcs are
	 * known. */
	const struct op_sample *sample;
	const struct op_host_frame *native; /* innermost first */
	size_t native_count;
	bool reached_root; /* for `finish`: the last native frame is the thread's outermost */
	/*
	 * No stacks were asked for, so only the innermost frame that is added is kept. Just
	 * OP_LEAF_STACK_COPY bytes of the stack were copied, and the walk ends with that frame.
	 */
	bool leaf_only;
};

/**
 * Functions that return an int fail with an errno that chooses the advice for the user: ENOTSUP for
 * an unknown version, EPERM for a missing privilege, ENOSYS if the kernel or this build lacks
 * something. The process is then left native. Once it has had some samples, each different message
 * gives one notice, in which a hint in @err replaces the usual advice.
 *
 * Only `is_named` and `open_build` must be set.
 */
struct op_runtime {
	enum op_runtime_id id;
	const char
		*symbol; /* a file that lacks this symbol is not the runtime, whatever its name */
	uint16_t elf_machines[2]; /* the architectures that it can read, as EM_* */
	bool needs_live_process; /* samples that are read after it has ended get no names */
	/*
	 * These are for a runtime that is a library: how the names of the programs that load it
	 * begin, and its path from their directory.
	 */
	const char *launcher, *library;

	/** Might a mapped file with this base name be the runtime? It is asked of every mapping. */
	bool (*is_named)(const char *base_name);
	/** How the BPF program would walk an executable of this name, if the name says that. */
	bool (*guess_walk)(const char *base_name, struct op_bpf_walk *ret);

	int (*start)(struct op_runtime_context *context, struct op_error *err);
	void (*stop)(struct op_runtime_context *context);

	/**
	 * Find the version and the symbols. A failure is remembered for the file. ENOEXEC says that
	 * it is not the runtime after all, and gives no notice.
	 */
	int (*open_build)(struct op_runtime_context *context, const struct op_runtime_file *file,
			  struct op_error *err, void **ret);
	/** A build outlives its last process, until the recording ends or there are many builds. */
	void (*close_build)(struct op_runtime_context *context, void *build);

	/**
	 * The runtime may not have begun to run yet, and a forked child may be about to exec. So do
	 * little here, and read the process's memory when it is sampled.
	 */
	int (*attach)(struct op_runtime_process *process, struct op_error *err);
	/** Called only if `attach` succeeded. Do not use the process's mappings. */
	void (*detach)(struct op_runtime_process *process);

	/**
	 * Called before each reading of the rings. Every sample that is passed on before the next
	 * call was taken before @now, and may be older than the previous call too.
	 */
	void (*begin_round)(struct op_runtime_process *process, uint64_t now);

	/**
	 * Called at each frame before the unwinder steps out of it. The frame is the last of
	 * `stack->native`, and the host of any frames that are added for it. Return false to leave
	 * the step to the unwinder. Otherwise set *@ret, and for OP_STEP_CALLER put the caller's
	 * registers in `cursor->frame`, as the functions of unwind/frame.h do.
	 */
	bool (*step)(struct op_runtime_process *process, struct op_runtime_stack *stack,
		     struct op_unwind_cursor *cursor, enum op_step *ret);
	/** Called for every sample once the native stack is known, to add frames. */
	void (*finish)(struct op_runtime_process *process, struct op_runtime_stack *stack);

	/** Free what is held for @use, which is caches or names. */
	void (*shed)(struct op_runtime_process *process, enum op_memory_use use);
};

/* ---- Symbols ---- */

struct op_runtime_symbol {
	const char *name;
	uint64_t address, size; /* at link time; both stay 0 if the file does not define it */
};

/**
 * Look up all of @symbols in one pass over the exported ones, and the rest in any .symtab. A table
 * that is far larger than any runtime's is not searched.
 */
int op_runtime_find_symbols(const struct op_runtime_file *file, struct op_runtime_symbol *symbols,
			    size_t count, struct op_error *err);

/** Read the constant at the link-time @address from the file. False if the file has none there. */
bool op_runtime_file_read(const struct op_runtime_file *file, uint64_t address, size_t len,
			  void *ret);

/* ---- A process ---- */

enum { OP_RUNTIME_MAX_READ = 1 << 20 };

/**
 * Read exactly @len bytes. False if any is not mapped, or the process has ended. If we may not read
 * the process at all, this also leaves it native.
 */
bool op_runtime_read(struct op_runtime_process *process, uint64_t address, size_t len, void *ret);

/**
 * Give up on @process, for a failure that showed only after `attach`. @result and @err are as
 * struct op_runtime describes. No further call is made for it but `detach`.
 */
void op_runtime_leave_native(struct op_runtime_process *process, int result,
			     const struct op_error *err);

/* ---- Frames ---- */

#define OP_NO_HOST SIZE_MAX

/** The index of the native frame whose own stack holds @address, or OP_NO_HOST. */
size_t op_runtime_find_host(const struct op_runtime_stack *stack, uint64_t address);

/**
 * Add a frame of @function at @line, which is 0 if unknown. The text is copied. Add frames
 * innermost first. @host is the index of the native frame that runs the function: the interpreter's
 * loop, or the compiled code. Reports show the added frames in its place, but it is stored too.
 *
 * Frames with OP_NO_HOST go beyond the outermost native frame of a stack that is cut, and are
 * dropped from one that reached its root. Returns false once no more frames are wanted.
 */
bool op_runtime_add_frame(struct op_runtime_stack *stack, size_t host,
			  const struct op_runtime_function *function, uint32_t line);

/** The last frame added has callers in the runtime that are not known. The stack is marked cut. */
void op_runtime_cut_frames(struct op_runtime_stack *stack);
