// SPDX-License-Identifier: GPL-2.0-or-later
/* Macros of glibc that musl lacks. With such a C library, Makefile.am includes this everywhere. */
#pragma once

#include <errno.h>
#include <limits.h> /* glibc brings this in with many other headers */
#include <sys/stat.h>
#include <unistd.h>

#ifndef TEMP_FAILURE_RETRY
#define TEMP_FAILURE_RETRY(call) \
	({ \
		long retried_; \
		do \
			retried_ = (long)(call); \
		while (retried_ == -1 && errno == EINTR); \
		retried_; \
	})
#endif

#ifndef ACCESSPERMS
#define ACCESSPERMS 0777
#define ALLPERMS 07777
#define DEFFILEMODE 0666
#endif
