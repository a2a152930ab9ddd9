# SPDX-License-Identifier: GPL-2.0-or-later

# OP_TRY_DISASSEMBLER(KIND, LIBRARIES)
AC_DEFUN([OP_TRY_DISASSEMBLER], [
	AS_IF([test -z "$OPCODES_LIBS" &&
	       { test "$with_disassembler" = auto || test "$with_disassembler" = $1; }], [
		op_saved_LIBS=$LIBS
		LIBS="$2 $LIBS"
		AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <dis-asm.h>]],
			[[bfd_init(); return !disassembler(bfd_arch_unknown, 0, 0, bfd_openr("", 0));]])],
			[OPCODES_LIBS="$2" op_disassembler=$1])
		LIBS=$op_saved_LIBS
	])
])

# OP_FIND_DISASSEMBLER
# Sets OPCODES_LIBS. Debian builds libopcodes for every architecture only as a shared library,
# whose name changes with each release of binutils. The static one survives those upgrades.
AC_DEFUN([OP_FIND_DISASSEMBLER], [
	AC_ARG_WITH([disassembler], [AS_HELP_STRING([--with-disassembler=KIND],
		[the libopcodes to link: multiarch, static, shared, or auto for the first that works])],
		[], [with_disassembler=auto])
	AC_MSG_CHECKING([for libopcodes])
	OPCODES_LIBS= op_disassembler=no
	op_archives="-l:libopcodes.a -l:libbfd.a"
	OP_TRY_DISASSEMBLER([multiarch], [-lopcodes-multiarch -lbfd-multiarch])
	OP_TRY_DISASSEMBLER([static], [$op_archives -l:libsframe.a -liberty -lz -lzstd -ldl])
	OP_TRY_DISASSEMBLER([static], [$op_archives -liberty -lz -ldl])
	OP_TRY_DISASSEMBLER([shared], [-lopcodes -lbfd])
	AC_MSG_RESULT([$op_disassembler])
	AS_CASE([$op_disassembler/$with_disassembler],
		[no/static], [AC_MSG_ERROR([libopcodes.a is missing: install binutils-dev and zlib1g-dev])],
		[no/auto | no/multiarch | no/shared], [AC_MSG_ERROR(
			[libopcodes is missing: install binutils-multiarch-dev, or run scripts/install-deps])],
		[no/*], [AC_MSG_ERROR([--with-disassembler takes auto, multiarch, static or shared])],
		[static/auto | shared/auto], [AC_MSG_WARN(
			[opannotate may not disassemble other architectures: install binutils-multiarch-dev])])
	AC_CHECK_MEMBERS([struct disassemble_info.fprintf_styled_func], [], [],
		[[#include <dis-asm.h>]])
	AC_SUBST([OPCODES_LIBS])
])
