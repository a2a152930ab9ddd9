// SPDX-License-Identifier: GPL-2.0-or-later
/* One function for each shape of frame, with no C library. Its stacks are saved for unit tests. */
#define FUNCTION __attribute__((noinline, used)) static

FUNCTION int leaf(volatile int *value)
{
	__asm__ volatile("leaf_body:");
	return *value + 1;
}

/* A stack that is both realigned and of variable size needs a DWARF expression on x86. */
FUNCTION int realigned(int count)
{
	_Alignas(32) volatile int aligned = count;
	volatile int variable[count];

	variable[0] = 1;
	return leaf(&aligned) + variable[0];
}

FUNCTION int recursive(int depth)
{
	volatile int local = depth;

	return (depth ? recursive(depth - 1) : realigned(local + 2)) + local;
}

#ifdef __arm__
/* Only a table leads out of this frame, since none of its instructions does. */
FUNCTION void never_returns(int depth, double sum)
{
	for (volatile double copy[2];; sum += copy[0]) {
		copy[0] = sum + recursive(depth);
		__asm__ volatile("finished:");
	}
}

#define CALL_RECURSIVE ".type _start, %function\n mov r0, #0\n bl never_returns\n"
#elif defined(__riscv)
#define CALL_RECURSIVE "li a0, 1\n jal recursive\n"
#elif defined(__aarch64__)
#define CALL_RECURSIVE "mov x0, 1\n bl recursive\n"
#elif defined(__x86_64__)
#define CALL_RECURSIVE "mov $1, %edi\n call recursive\n"
#else
#define CALL_RECURSIVE "mov $1, %eax\n push %eax\n call recursive\n"
#endif

/* As in the dynamic loader, the entry has no rules. The program is ended when the call returns. */
__asm__(".pushsection .text.entry, \"ax\"\n.globl _start\n_start:\n" CALL_RECURSIVE
	"nop\n.popsection");
