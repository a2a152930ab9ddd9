// SPDX-License-Identifier: MIT
/* The numbers of the jitdump format, which libopagent writes and the collector reads. */
#pragma once

enum {
	JITDUMP_MAGIC = 0x4a695444,
	JITDUMP_VERSION = 1,
	JITDUMP_HEADER_SIZE = 40,
	JITDUMP_PREFIX_SIZE = 16, /* of every record: kind, size and time */
	JITDUMP_FLAG_CPU_CLOCK = 1,
};

enum jitdump_kind {
	JITDUMP_LOAD = 0,
	JITDUMP_MOVE = 1,
	JITDUMP_CLOSE = 3,
	/*
	 * These kinds are libopagent's extensions. Standard jitdump has no unload record, and needs
	 * source lines before their code, while agents give them afterwards.
	 */
	JITDUMP_UNLOAD = 0x4f500001,
	JITDUMP_LINES = 0x4f500002,
};
