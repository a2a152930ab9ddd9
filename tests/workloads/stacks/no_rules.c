// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * no_rules LEAF [MS=1000]
 *
 * Truth: the time is in main > outer > inner > LEAF, which is x86-64 code without unwind rules:
 *
 *   bare       has no frame
 *   pushing    saves registers, uses the frame pointer for data, and is called through a pointer
 *   exported   is in libno_rules.so, behind the PLT
 *   nesting    calls bare(), without aligning the stack
 *   endless    never returns
 *   wandering  never returns, and is called through a pointer, so nothing shows who called it
 *   generated  has no frame, and is in anonymous memory
 *
 * outer() always has a frame pointer. inner() has one only in no_rules_fp.
 */
#include "tests/workloads/burn.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#define FUNCTION(name, code) \
	void name(void); \
	__asm__(".pushsection .text\n.globl " #name "\n.type " #name ", @function\n" #name \
		":\n" code "\n.size " #name ", . - " #name "\n.popsection")
#define LOOP "mov $1000000, %ecx\n 1: dec %ecx\n jnz 1b\n"

#ifdef LIB
FUNCTION(exported, "push %rbx\n" LOOP "pop %rbx\n ret");
#else
void exported(void);
FUNCTION(bare, LOOP "ret");
FUNCTION(pushing, "push %rbp\n push %rbx\n sub $200, %rsp\n mov %rsp, %rbp\n" LOOP
		  "add $200, %rsp\n pop %rbx\n pop %rbp\n ret");
FUNCTION(nesting, "call bare\n ret");
FUNCTION(endless, "push %rbx\n sub $24, %rsp\n 2:" LOOP "jmp 2b");
FUNCTION(wandering, "2:" LOOP "jmp 2b");

static void (*volatile pointer)(void);

static KEEP void inner(const char *leaf)
{
	if (pointer)
		pointer();
	else if (!strcmp(leaf, "bare"))
		bare();
	else if (!strcmp(leaf, "exported"))
		exported();
	else if (!strcmp(leaf, "nesting"))
		nesting();
	else
		endless();
	__asm__ volatile("");
}

static KEEP void outer(const char *leaf)
{
	__asm__ volatile("" : : "r"(__builtin_alloca(strlen(leaf))) : "memory");
	for (;;)
		inner(leaf);
}

static void (*generate(void))(void)
{
	enum { BYTES_OF_BARE = 10 };
	void *code = mmap(NULL, BYTES_OF_BARE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (code == MAP_FAILED)
		die("mmap");
	return (void (*)(void))memcpy(code, (const void *)bare, BYTES_OF_BARE);
}

static void finish(int number)
{
	_exit(number != SIGVTALRM);
}

int main(int argc, char **argv)
{
	const char *leaf = argc > 1 ? argv[1] : "bare";
	const long ms = number_argument(argc, argv, 2, 1000);
	const struct itimerval end = { .it_value = { ms / 1000, ms % 1000 * 1000 } };

	if (!strcmp(leaf, "pushing"))
		pointer = pushing;
	else if (!strcmp(leaf, "wandering"))
		pointer = wandering;
	else if (!strcmp(leaf, "generated"))
		pointer = generate();
	if (signal(SIGVTALRM, finish) == SIG_ERR || setitimer(ITIMER_VIRTUAL, &end, NULL) < 0)
		die("setitimer");
	outer(leaf);
}
#endif
