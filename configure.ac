# SPDX-License-Identifier: GPL-2.0-or-later
AC_PREREQ([2.69])
AC_INIT([opsample], [0.1.0])
AC_CONFIG_SRCDIR([libformat/records.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-pax -Wall -Wno-portability])
AM_SILENT_RULES([yes])

dnl A device has little flash.
AS_IF([test "$enable_collector_only" = yes], [: "${CFLAGS=-g -Os -flto}"])

AC_USE_SYSTEM_EXTENSIONS
AC_PROG_CC
AC_SYS_LARGEFILE
dnl A 32-bit device must keep time past 2038. Autoconf has a test for that from 2.72.
m4_ifdef([AC_SYS_YEAR2038], [AC_SYS_YEAR2038], [AS_IF([test "$ac_cv_sys_file_offset_bits" = 64],
	[AC_DEFINE([_TIME_BITS], [64], [Number of bits in time_t, where that can be chosen.])])])
: "${ARFLAGS=cr}" "${AR_FLAGS=cr}"
AC_SUBST([ARFLAGS])
AM_PROG_AR
AC_PROG_RANLIB

AC_ARG_ENABLE([collector-only],
	[AS_HELP_STRING([--enable-collector-only], [build only the commands that a device needs])])
AC_ARG_ENABLE([device-report], [AS_HELP_STRING([--enable-device-report],
	[add an opreport that reads no debug information to a collector-only build])])
AC_ARG_ENABLE([shared], [AS_HELP_STRING([--disable-shared], [leave out libopagent.so])])
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan])])
AM_CONDITIONAL([ANALYSIS], [test "$enable_collector_only" != yes])
AM_CONDITIONAL([REPORT], [test "$enable_collector_only" != yes || test "$enable_device_report" = yes])
AM_CONDITIONAL([SHARED], [test "$enable_shared" != no])

AC_CHECK_DECL([TEMP_FAILURE_RETRY], [], [], [[#include <unistd.h>]])
AM_CONDITIONAL([LACKS_GNU_MACROS], [test "$ac_cv_have_decl_TEMP_FAILURE_RETRY" = no])
dnl 32-bit MIPS has no instructions for atomics of 8 bytes, and RISC-V none for those of 1 byte.
AC_LINK_IFELSE([AC_LANG_PROGRAM([[long long wide; char narrow;]], [[return
	__atomic_exchange_n(&wide, 1, __ATOMIC_SEQ_CST) + __atomic_exchange_n(&narrow, 1, __ATOMIC_SEQ_CST);]])],
	[], [LIBS="$LIBS -latomic"])

CHECKING_CFLAGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla"
AS_IF([test "$enable_werror" = yes], [CHECKING_CFLAGS="$CHECKING_CFLAGS -Werror"])
AS_IF([test "$enable_sanitizers" = yes],
	[CHECKING_CFLAGS="$CHECKING_CFLAGS -fsanitize=address,undefined -fno-sanitize-recover=all"])
AC_SUBST([CHECKING_CFLAGS])

OP_REQUIRE_LIBRARY([ELF], [gelf.h], [elf], [gelf_getehdr], [libelf-dev])
OP_REQUIRE_LIBRARY([POPT], [popt.h], [popt], [poptGetContext], [libpopt-dev])
OP_REQUIRE_LIBRARY([ZSTD], [zstd.h], [zstd], [ZSTD_compressCCtx], [libzstd-dev])
OP_OPTIONAL_LIBRARY([LZMA], [lzma.h], [lzma], [lzma_code], [liblzma-dev], [MiniDebugInfo])
OP_OPTIONAL_LIBRARY([DW], [elfutils/libdw.h], [dw], [dwarf_getcfi_elf], [libdw-dev],
	[stacks of programs that have no frame pointers])

AS_IF([test "$enable_collector_only" != yes], [
	AS_IF([test -z "$DW_LIBS"],
		[AC_MSG_ERROR([libdw is missing: install libdw-dev, or run scripts/install-deps])])
	OP_FIND_DISASSEMBLER
	OP_REQUIRE_LIBRARY([ZLIB], [zlib.h], [z], [deflate], [zlib1g-dev])
	AC_DEFINE([HAVE_ZLIB], [1], [Define if zlib is used.])
])

AS_IF([test "$enable_collector_only" != yes || test "$enable_device_report" = yes], [
	dnl Fedora's binutils-devel has the header in the second place.
	AC_CHECK_HEADERS([libiberty/demangle.h demangle.h],
		[AC_CHECK_LIB([iberty], [rust_demangle_callback], [IBERTY_LIBS=-liberty])
		break])
	AS_IF([test -n "$IBERTY_LIBS"], [AC_DEFINE([HAVE_IBERTY], [1], [Define if libiberty is used.])],
		[test "$enable_collector_only" = yes],
		[AC_MSG_WARN([building without demangling: install libiberty-dev])],
		[AC_MSG_ERROR([libiberty is missing: install libiberty-dev or binutils-devel])])
])
AC_SUBST([IBERTY_LIBS])

# The library is loaded when it is first needed, so building takes only its header.
AC_ARG_WITH([debuginfod], [AS_HELP_STRING([--without-debuginfod], [never fetch binaries])])
have_debuginfod=no
AS_IF([test "$enable_collector_only" != yes && test "$with_debuginfod" != no], [
	AC_CHECK_HEADER([elfutils/debuginfod.h], [have_debuginfod=yes], [
		AS_IF([test "$with_debuginfod" = yes],
			[AC_MSG_ERROR([libdebuginfod is missing: install libdebuginfod-dev])],
			[AC_MSG_WARN([building without debuginfod: install libdebuginfod-dev])])])
])
AC_CHECK_LIB([dl], [dlopen], [DL_LIBS=-ldl])
AC_SUBST([DL_LIBS])
AM_CONDITIONAL([HAVE_DEBUGINFOD], [test "$have_debuginfod" = yes])

# So is libcurl.
AC_ARG_WITH([fleet], [AS_HELP_STRING([--without-fleet], [leave out ClickHouse and libcurl])])
have_fleet=no
AS_IF([test "$enable_collector_only" != yes && test "$with_fleet" != no], [
	AC_CHECK_HEADER([curl/curl.h], [have_fleet=yes], [
		AS_IF([test "$with_fleet" = yes],
			[AC_MSG_ERROR([libcurl is missing: install libcurl4-openssl-dev])],
			[AC_MSG_WARN([building without fleets: install libcurl4-openssl-dev])])])
])
AM_CONDITIONAL([HAVE_FLEET], [test "$have_fleet" = yes])

# This one is loaded on demand too, so PFM_LIBS is linked into nothing.
OP_OPTIONAL_LIBRARY([PFM], [perfmon/pfmlib.h], [pfm], [pfm_initialize], [libpfm4-dev],
	[the events of each model of CPU])

OP_FIND_BPF
OP_FIND_ZYDIS

AC_ARG_WITH([ncurses], [AS_HELP_STRING([--without-ncurses], [leave out optop])])
AS_IF([test "$enable_collector_only" != yes && test "$with_ncurses" != no], [
	OP_FIND_LIBRARY([NCURSES], [curses.h], [ncursesw], [newterm])
	AS_IF([test -n "$NCURSES_LIBS"], [], [test "$with_ncurses" = yes],
		[AC_MSG_ERROR([libncursesw is missing: install libncurses-dev])],
		[AC_MSG_WARN([building without optop: install libncurses-dev])])
])
AM_CONDITIONAL([HAVE_NCURSES], [test -n "$NCURSES_LIBS"])

dnl Only `make check` needs cmocka, so only that tells of its absence.
OP_OPTIONAL_LIBRARY([CMOCKA], [cmocka.h], [cmocka], [_cmocka_run_group_tests], [libcmocka-dev],
	[the unit tests], [quiet])

AC_ARG_VAR([LOWDOWN], [the converter that makes man pages from Markdown])
AC_CHECK_PROGS([LOWDOWN], [lowdown])
have_man_pages=yes
AS_IF([test -z "$LOWDOWN" && test ! -f "$srcdir/man/operf.1"], [
	have_man_pages=no
	AS_IF([test "$enable_collector_only" != yes],
		[AC_MSG_WARN([building without man pages: install lowdown])])
])
AM_CONDITIONAL([HAVE_LOWDOWN], [test -n "$LOWDOWN"])
AM_CONDITIONAL([MAN_PAGES], [test "$have_man_pages" = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
