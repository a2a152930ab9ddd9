// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * heap MS: three loops, for MS each, over a million small blocks from malloc() in random order.
 *
 * Truth: the time is that of the nodes, in [heap], and of their 8 MB `table`, and never that of the
 * few hot `owners`. by_field() reads a field of each node first. by_search() stalls in a comparison
 * that a branch follows. by_link() goes from a node to its owner, so that the register of its slow
 * load is left pointing at `owners`.
 */
#include "stall.h"

enum { NODES = 1 << 20, OWNERS = 16 };

struct node {
	struct node *next;
	uint64_t value;
	uint64_t *owner;
	char rest[88];
};

struct node *table[NODES];
uint64_t owners[OWNERS];

KEEP static struct node *by_field(struct node *node)
{
	for (uint64_t step = 0, sum = 0; step < STEPS; step++) {
		sum += node->value;
		PIN(sum);
		node = node->next;
	}
	return node;
}

KEEP static struct node *by_search(struct node *node)
{
	for (uint64_t step = 0; step < STEPS && node->value != UINT64_MAX; step++) {
		PIN(node);
		node = node->next;
	}
	return node;
}

KEEP static uint64_t by_link(uint64_t index)
{
	for (uint64_t step = 0; step < STEPS; step++) {
		void *pointer = table[index];

		PIN(pointer);
		pointer = ((struct node *)pointer)->owner;
		PIN(pointer);
		index = (scramble(index) + *(uint64_t *)pointer) % NODES;
	}
	return index;
}

int main(int argc, char **argv)
{
	const int ms = number_argument(argc, argv, 1, 500);
	uint64_t index = 0;

	for (uint64_t i = 0; i < NODES; i++) {
		if (!(table[i] = malloc(sizeof(struct node))))
			die("malloc");
	}
	for (uint64_t i = 0; i < NODES; i++) {
		*table[i] = (struct node){ .next = table[scramble(i) % NODES],
					   .value = i,
					   .owner = &owners[i % OWNERS] };
	}
	struct node *node = table[0];

	REPEAT_FOR(ms, node = by_field(node));
	REPEAT_FOR(ms, node = by_search(node));
	REPEAT_FOR(ms, index = by_link(index));
	return 0;
}
