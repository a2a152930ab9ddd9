// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * roomy MS BYTES WRITTEN [THREAD=0]
 *
 * Truth: the time is in main > outer > roomy > leaf, or with THREAD in a thread's outer > roomy >
 * leaf. roomy() has a buffer of BYTES, and only its first WRITTEN bytes have ever been touched.
 * roomy_fp has frame pointers.
 */
#include "tests/workloads/burn.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int ms, bytes, written;

static KEEP void leaf(void)
{
	burn(ms);
}

static KEEP void roomy(void)
{
	const uintptr_t page = (uintptr_t)getpagesize();
	char buffer[bytes];
	char *first_page = buffer + -(uintptr_t)buffer % page;

	/* The dynamic loader may have used these pages before. */
	if (madvise(first_page, (size_t)(buffer + bytes - first_page) / page * page,
		    MADV_DONTNEED) < 0)
		die("madvise");
	memset(buffer, 1, (size_t)written);
	leaf();
	__asm__ volatile("" : : "r"(buffer) : "memory");
}

static KEEP void *outer(void *result)
{
	roomy();
	__asm__ volatile("");
	return result;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	ms = number_argument(argc, argv, 1, 1000);
	bytes = number_argument(argc, argv, 2, 16384);
	written = number_argument(argc, argv, 3, 64);
	if (!number_argument(argc, argv, 4, 0))
		return outer(NULL) != NULL;
	return pthread_create(&thread, NULL, outer, NULL) || pthread_join(thread, NULL);
}
