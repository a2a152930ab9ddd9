// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * libbpf needs about 14 MB to read the kernel's types. So only a child loads that library, and it
 * passes the descriptors back.
 */
#include "libcollect/runtimes/bpf/loader.h"

#include <bpf/libbpf.h>
#include <dlfcn.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "libcollect/bpf_record.h"
#include "libcollect/helper/message.h"
#include "libutil/cleanup.h"

#define LIBRARY "libbpf.so.1"
#define KERNEL_TYPES "/sys/kernel/btf/vmlinux"

#define LIBBPF_FUNCTIONS(X) \
	X(libbpf_set_print) \
	X(libbpf_num_possible_cpus) \
	X(bpf_object__open_mem) \
	X(bpf_object__load) \
	X(bpf_object__next_program) \
	X(bpf_object__find_map_by_name) \
	X(bpf_map__set_max_entries) \
	X(bpf_map__fd) \
	X(bpf_program__fd)

struct libbpf {
#define DECLARE(name) __typeof__(name) *(name);
	LIBBPF_FUNCTIONS(DECLARE)
};

/* This is sample.bpf.c, compiled. */
static const _Alignas(8) unsigned char object_file[] = {
#include <sample.bpf.inc>
};

static int load_library(struct op_error *err, struct libbpf *ret)
{
	void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_LOCAL);

#define LOAD(name) &&(ret->name = (__typeof__(name) *)dlsym(library, #name))
	if (library LIBBPF_FUNCTIONS(LOAD))
		return 0;
	return op_hint(err, op_fail(err, ENOSYS, "cannot load %s", dlerror()),
		       "Install libbpf; Debian's package is libbpf1.");
}

static int explain_refusal(int cause, struct op_error *err)
{
	if (cause == EPERM)
		return op_fail(err, EPERM, "loading a BPF program needs CAP_BPF and CAP_PERFMON");
	return op_fail(err, ENOSYS,
		       "the kernel refused the BPF program, which needs Linux 5.15 or later: %s",
		       strerror(cause));
}

/* This runs in the child, whose exit frees all that it takes. */
static int load_object(struct op_message *answer, struct op_error *err)
{
	struct libbpf lib;

	OP_TRY(load_library(err, &lib));
	/* With this variable set, libbpf prints the verifier's reasons. */
	if (!getenv("OPSAMPLE_BPF_LOG"))
		lib.libbpf_set_print(NULL);
	struct bpf_object *object =
		lib.bpf_object__open_mem(object_file, sizeof(object_file), NULL);

	if (!object)
		return op_fail(err, ENOSYS, "%s cannot read the BPF program", LIBRARY);
	struct bpf_map *outputs = lib.bpf_object__find_map_by_name(object, "outputs");
	struct bpf_map *executables = lib.bpf_object__find_map_by_name(object, "executables");
	const int cpus = lib.libbpf_num_possible_cpus();

	if (cpus < 0 ||
	    lib.bpf_map__set_max_entries(outputs, (__u32)cpus * OP_BPF_OUTPUTS_PER_CPU) ||
	    lib.bpf_object__load(object))
		return explain_refusal(errno, err);
	op_message_add_fd(answer, lib.bpf_program__fd(lib.bpf_object__next_program(object, NULL)));
	op_message_add_fd(answer, lib.bpf_map__fd(outputs));
	op_message_add_fd(answer, lib.bpf_map__fd(executables));
	return 0;
}

static _Noreturn void run_child(int socket)
{
	struct op_message answer = { 0 };
	struct op_error err = { 0 };
	const int result = load_object(&answer, &err);

	op_message_add(&answer, result);
	op_message_add(&answer, err);
	_exit(!op_message_send(socket, &answer));
}

/* Most refusals can be foreseen, which saves the child. */
static int check_kernel(struct op_error *err)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_PERF_EVENT;
	attr.license = (uintptr_t) "GPL";
	attr.insn_cnt = 1;
	/* With no instructions to read, this fails with EFAULT if it gets past the other checks. */
	syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
	if (errno == ENOSYS)
		return op_fail(err, ENOSYS, "this kernel has no BPF");
	if (errno == EPERM)
		return explain_refusal(EPERM, err);
	if (access(KERNEL_TYPES, R_OK) < 0)
		return op_fail(err, ENOSYS, "this kernel has no %s (CONFIG_DEBUG_INFO_BTF)",
			       KERNEL_TYPES);
	return 0;
}

int op_bpf_load(struct op_error *err, struct op_bpf_program *ret)
{
	OP_AUTO(op_message_deinit) struct op_message answer = { 0 };
	struct op_error failure;
	int ends[2], result;

	OP_TRY(check_kernel(err));
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return op_fail_errno(err, "cannot load the BPF program");
	OP_AUTO_CLOSE int ours = ends[0];
	OP_AUTO_CLOSE int theirs = ends[1];
	const pid_t child = fork();

	if (child < 0)
		return op_fail_errno(err, "cannot load the BPF program");
	if (child == 0)
		run_child(theirs);
	op_close_at(&theirs);
	const bool answered = op_message_receive(ours, &answer);

	TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	if (!answered || !op_message_take(&answer, &result) || !op_message_take(&answer, &failure))
		return op_fail(err, ECHILD, "the process that loads the BPF program was killed");
	if (result < 0 && err)
		*err = failure;
	OP_TRY(result);
	/* The kernel leaves out the last descriptors if there is no room for them. */
	if (answer.fds[2] < 0)
		return op_fail(err, EMFILE, "cannot load the BPF program: too many open files");
	ret->fd = op_message_take_fd(&answer);
	ret->outputs = op_message_take_fd(&answer);
	ret->executables = op_message_take_fd(&answer);
	return 0;
}
