// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A program of two functions, with the tables that the linker of Go 1.RELEASE would write. Nothing
 * in it runs, so it assembles for any target. With GAP, that many bytes of an external linker's
 * stubs lie between the functions.
 *
 *   Function     Offset  Frame  Line     Inlined
 *   main.outer   0       0      a.go:10
 *                8       24     a.go:11
 *                16      24     b.go:21  main.middle
 *                24      24     b.go:31  main.middle, main.inner
 *                32      24     a.go:12
 *                40      padding
 *   main.last·1  48      0      a.go:40
 */
#ifndef GAP
#define GAP 0
#endif
#if __SIZEOF_POINTER__ == 8
#define WORD .quad
#else
#define WORD .long
#endif
#define SLICE(start, count) WORD start, count, count
/* A value changes by CHANGE, and then holds for BYTES. */
#define RUN(change, bytes) .uleb128 ((change) << 1) ^ (((change) >> 31) & 1) * -1, (bytes) / 4
#if RELEASE < 18
#define POSITION(offset) WORD text + (offset) + ((offset) / 48) * GAP
#define INDEX_ENTRY(offset, record) POSITION(offset); WORD record
#else
#define POSITION(offset) .long offset
#define INDEX_ENTRY(offset, record) POSITION(offset); .long record
#endif

	.text
	.balign 16
text:	.skip 48 + GAP + 16
text_end:

/* An external linker may leave the tables without a section of their own, as here. */
	.section .data.rel.ro, "aw"
	.balign 8
header:
#if RELEASE < 18
	.long 0xfffffffa
#elif RELEASE < 20
	.long 0xfffffff0
#else
	.long 0xfffffff1
#endif
	.byte 0, 0, 4, __SIZEOF_POINTER__
	WORD 2, 2
#if RELEASE >= 26
	WORD 0
#elif RELEASE >= 18
	WORD text
#endif
	WORD names - header, units - header, files - header, values - header, index - header

names:
outer_name:	.asciz "main.outer"
middle_name:	.asciz "main.middle"
inner_name:	.asciz "main.inner"
last_name:	.asciz "main.last\302\2671"
	.balign 4
units:	.long 0xffffffff, a_file - files, b_file - files
files:
a_file:	.asciz "/src/a.go"
b_file:	.asciz "/src/b.go"

values:	.byte 0
outer_frames:	RUN(1, 8); RUN(24, 32); .byte 0
outer_files:	RUN(1, 16); RUN(1, 16); RUN(-1, 8); .byte 0
outer_lines:	RUN(11, 8); RUN(1, 8); RUN(10, 8); RUN(10, 8); RUN(-19, 8); .byte 0
outer_inlined:	RUN(0, 16); RUN(1, 8); RUN(1, 8); RUN(-2, 8); .byte 0
last_zeros:	RUN(1, 16); .byte 0
last_lines:	RUN(41, 16); .byte 0

	.balign 8
index:	INDEX_ENTRY(0, outer_record - index)
	INDEX_ENTRY(48, last_record - index)
	POSITION(64)

	.balign 8
outer_record:
	POSITION(0)
	.long outer_name - names, 0, 0
	.long outer_frames - values, outer_files - values, outer_lines - values, 4, 1
#if RELEASE >= 20
	.long 10
#endif
	.byte 0, 0, 0, 4
	.long 0, 0, outer_inlined - values, 0
#if RELEASE < 18
	.balign __SIZEOF_POINTER__
	WORD 0, 0, 0, calls
#else
	.long -1, -1, -1, calls - function_data
#endif

	.balign 8
last_record:
	POSITION(48)
	.long last_name - names, 0, 0
	.long last_zeros - values, last_zeros - values, last_lines - values, 0, 1
#if RELEASE >= 20
	.long 40
#endif
	.byte 7, 3, 0, 0
records_end:

	.balign 8
function_data:
	.long 0
calls:
#if RELEASE < 20
	.long 0, 0, 11, middle_name - names, 8
	.long 0, 1, 21, inner_name - names, 16
#else
	.long 0, middle_name - names, 8, 20
	.long 0, inner_name - names, 16, 30
#endif
tables_end:
	.balign 8
text_sections:
	WORD 0, 48, text
	WORD 48, 64, text + 48 + GAP

#if RELEASE < 26
	.section .noptrdata, "aw"
#else
	.section .go.module, "aw"
#endif
	.balign 8
	.fill 64, 4, 0x01010101
	WORD header
	SLICE(names, units - names)
	SLICE(units, 3)
	SLICE(files, values - files)
	SLICE(values, index - values)
	SLICE(index, records_end - index)
	SLICE(index, 3)
	WORD 0, text, text_end, text, text_end
	.fill 13, __SIZEOF_POINTER__, 0
#if RELEASE >= 20
	WORD 0, 0
#endif
#if RELEASE >= 27
	WORD 0, 0, 0
#endif
#if RELEASE >= 18
	WORD 0, function_data
#endif
#if RELEASE >= 26
	WORD tables_end
#endif
#if GAP
	SLICE(text_sections, 2)
#else
	SLICE(text_sections, 1)
#endif

	.section .note.go.buildid, "a", %note
	.balign 4
	.long 4, 4, 4
	.ascii "Go\0\0test"
