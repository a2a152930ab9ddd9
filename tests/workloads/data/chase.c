// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * chase MS: three loops, for MS each. A step of each is one dependent load from `big` (128 MB) and
 * one load from `hot` (4 KB).
 *
 * Truth: the loads are 1:1, and nearly all the time is big's. by_copy() keeps the address of its
 * slow load. by_pointer() and by_index() overwrite theirs, and are sampled at the load from `hot`.
 */
#include "stall.h"

enum { NODES = 1 << 21, WORDS_IN_NODE = 8 };

struct node {
	struct node *next;
	uint64_t next_word;
	uint64_t rest[WORDS_IN_NODE - 2];
};

union {
	struct node nodes[NODES];
	uint64_t words[NODES * WORDS_IN_NODE];
} big;
uint64_t hot[512];

KEEP static struct node *by_copy(struct node *node)
{
	for (uint64_t step = 0, sum = 0; step < STEPS; step++) {
		uint64_t index = step % 512;

		PIN(index);
		struct node *next = node->next;

		__asm__ volatile("" : "+r"(next), "+r"(node) : : "memory");
		sum += hot[index];
		PIN(sum);
		node = next;
	}
	return node;
}

KEEP static struct node *by_pointer(struct node *node)
{
	for (uint64_t step = 0, sum = 0; step < STEPS; step++) {
		uint64_t index = step % 512;

		PIN(index);
		__asm__ volatile("mov (%0), %0" : "+r"(node) : : "memory");
		sum += hot[index];
		PIN(sum);
	}
	return node;
}

KEEP static uint64_t by_index(uint64_t word)
{
	for (uint64_t step = 0, sum = 0; step < STEPS; step++) {
		uint64_t index = step % 512;

		PIN(index);
		__asm__ volatile("mov (%1,%0,8), %0" : "+r"(word) : "r"(big.words) : "memory");
		sum += hot[index];
		PIN(sum);
	}
	return word;
}

int main(int argc, char **argv)
{
	const int ms = number_argument(argc, argv, 1, 500);
	struct node *node = big.nodes;
	uint64_t word = 1;

	for (uint64_t i = 0; i < NODES; i++) {
		big.nodes[i].next = &big.nodes[scramble(i) % NODES];
		big.nodes[i].next_word = scramble(i) % NODES * WORDS_IN_NODE + 1;
	}
	REPEAT_FOR(ms, node = by_copy(node));
	REPEAT_FOR(ms, node = by_pointer(node));
	REPEAT_FOR(ms, word = by_index(word));
	return 0;
}
