// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * filter NAME [MS=1000] [wait]
 *
 * Truth: much of the time is in the BPF program bpf_prog_TAG_NAME, which drops the datagrams that
 * this process sends to itself. With `wait`, it stops itself once that is loaded. Needs root.
 */
#include "tests/workloads/burn.h"

#include <linux/bpf.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { INSTRUCTIONS = 2000 }; /* within the 20 KB that older kernels allow a socket */

static int load_filter(const char *name)
{
	static struct bpf_insn code[INSTRUCTIONS];
	static union bpf_attr attr;

	code[0] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_MOV | BPF_K };
	for (int i = 1; i < INSTRUCTIONS - 1; i++)
		code[i] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_MUL | BPF_K, .imm = 77 };
	code[INSTRUCTIONS - 1] = (struct bpf_insn){ .code = BPF_JMP | BPF_EXIT };
	attr.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	attr.insn_cnt = INSTRUCTIONS;
	attr.insns = (uintptr_t)code;
	attr.license = (uintptr_t) "GPL";
	snprintf(attr.prog_name, sizeof(attr.prog_name), "%s", name);
	return (int)syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
}

int main(int argc, char **argv)
{
	int filter = load_filter(argc > 1 ? argv[1] : "filter");
	int ends[2];

	if (filter < 0 || socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) < 0 ||
	    setsockopt(ends[1], SOL_SOCKET, SO_ATTACH_BPF, &filter, sizeof(filter)) < 0)
		die("cannot load a BPF program");
	if (argc > 3)
		raise(SIGSTOP);
	for (double end = cpu_ms() + number_argument(argc, argv, 2, 1000); cpu_ms() < end;) {
		for (int i = 0; i < 100; i++)
			send(ends[0], "", 1, MSG_DONTWAIT);
	}
	return 0;
}
